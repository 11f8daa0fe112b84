//! From a model to LIBSVM's model file.

use rayon::prelude::*;
use widestreet::model::Machine;
use widestreet::{Frontier, Kernel, Margin, Model, Tube};

use super::{LibsvmModel, Listing};
use crate::foreign::error::{Error, Result};
use crate::foreign::header::{push, push_line};
use crate::foreign::planes::Planes;
use crate::foreign::{Exact, Rule, check_finite, check_fits_int};

/// About how many numbers one thread writes at a time.
const NUMBERS_PER_TASK: usize = 4096;

impl LibsvmModel {
    /// The content of the file, written on the current rayon pool. Every number reads back exactly.
    pub fn to_text(&self) -> Result<String> {
        match &self.rule {
            Rule::Constant(label) => Ok(format!(
                "svm_type c_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nrho\n\
                 label {label}\nnr_sv 0\nSV\n"
            )),
            Rule::Fitted(model) => match Planes::of_inexact_expansion(model)? {
                Some(planes) => self.write(&planes.into_kernel_model(model)?),
                None => self.write(model),
            },
        }
    }

    fn write(&self, model: &Model) -> Result<String> {
        let (Some(machine), Some(mut listing)) = (model.machine(), Listing::of(model)) else {
            unreachable!("a linear model was turned into a kernel model");
        };
        check_fits_int(&listing.labels, self.first_index + machine.n_features().saturating_sub(1))?;
        let kernel = model.kernel();
        let kind = match model {
            Model::Classifier(model) if matches!(model.settings().margin, Margin::Nu(_)) => {
                "nu_svc"
            }
            Model::Regressor(model) if matches!(model.settings().tube, Tube::Nu(_)) => "nu_svr",
            Model::Regressor(_) => "epsilon_svr",
            Model::NoveltyDetector(model) => {
                if model.settings().frontier == Frontier::Ball {
                    flatten_ball(&mut listing, kernel, machine)?;
                }
                "one_class"
            }
            _ => "c_svc",
        };
        let mut text = format!("svm_type {kind}\n");
        push_kernel(&mut text, kernel, machine.gamma())?;
        self.push_functions(&mut text, &listing);
        text.push_str("SV\n");
        let is_precomputed = matches!(kernel, Kernel::Precomputed);
        let positions = Vec::from_iter(0..listing.vectors.len());
        let lines = |positions: &[usize]| {
            let mut text = String::new();
            for &position in positions {
                for &coefficient in listing.coefficients.column(position) {
                    push(&mut text, format_args!("{} ", Exact(coefficient)));
                }
                self.push_vector(&mut text, machine, listing.vectors[position], is_precomputed);
            }
            text
        };
        let mut per_vector = listing.coefficients.nrows();
        if !positions.is_empty() {
            machine.support_vectors().view().for_each_nonzero(0, |_, _| per_vector += 1);
        }
        let per_task = NUMBERS_PER_TASK.div_ceil(per_vector.max(1));
        // A small model isn't worth waking the threads for.
        match positions.len() <= per_task {
            true => text.push_str(&lines(&positions)),
            false => text.par_extend(positions.par_chunks(per_task).map(lines)),
        }
        self.keep_width(&mut text, machine, is_precomputed);
        Ok(text)
    }

    fn push_functions(&self, text: &mut String, listing: &Listing) {
        let is_classifier = !listing.labels.is_empty();
        push_line(text, "nr_class", [listing.labels.len().max(2)]);
        push_line(text, "total_sv", [listing.vectors.len()]);
        push_line(text, "rho", listing.rho.iter().copied().map(Exact));
        if is_classifier {
            push_line(text, "label", &listing.labels);
        }
        if let Some(sigmoids) = &listing.sigmoids {
            push_line(text, "probA", sigmoids.iter().map(|terms| Exact(terms.0)));
            push_line(text, "probB", sigmoids.iter().map(|terms| Exact(terms.1)));
        }
        if let Some(scale) = self.error_scale {
            push_line(text, "probA", [Exact(scale)]);
        }
        if let Some(marks) = &self.density_marks {
            push_line(text, "prob_density_marks", marks.iter().copied().map(Exact));
        }
        if is_classifier {
            push_line(text, "nr_sv", listing.counts());
        }
    }

    fn push_vector(&self, text: &mut String, machine: &Machine, row: usize, is_precomputed: bool) {
        let vectors = machine.support_vectors().view();
        if is_precomputed {
            let mut column = 0.0;
            vectors.for_each_nonzero(row, |_, value| column = value);
            push(text, format_args!("0:{} ", column + 1.0));
        } else {
            vectors.for_each_nonzero(row, |column, value| {
                push(text, format_args!("{}:{} ", self.first_index + column, Exact(value)));
            });
        }
        text.push('\n');
    }

    /// The format has no count of features. If no vector has the last one, a zero for it on the
    /// last line lets [`parse`](Self::parse) give the model its width back.
    fn keep_width(&self, text: &mut String, machine: &Machine, is_precomputed: bool) {
        let (vectors, mut width) = (machine.support_vectors().view(), 0);
        for row in 0..vectors.n_rows() {
            vectors.for_each_nonzero(row, |column, _| width = width.max(column + 1));
        }
        if !is_precomputed && vectors.n_rows() > 0 && width < machine.n_features() {
            text.pop();
            push(text, format_args!("{}:0 \n", self.first_index + machine.n_features() - 1));
        }
    }
}

fn push_kernel(text: &mut String, kernel: &Kernel, gamma: f64) -> Result<()> {
    let name = match kernel {
        Kernel::Linear => "linear",
        Kernel::Polynomial { .. } => "polynomial",
        Kernel::Rbf { .. } => "rbf",
        Kernel::Sigmoid { .. } => "sigmoid",
        Kernel::Precomputed => "precomputed",
        _ => return Err(Error::inexpressible(format!("LIBSVM has no {} kernel", kernel.title()))),
    };
    push_line(text, "kernel_type", [name]);
    if let Some(degree) = kernel.degree() {
        push_line(text, "degree", [degree]);
    }
    if kernel.gamma().is_some() {
        push_line(text, "gamma", [Exact(gamma)]);
    }
    if let Some(coef0) = kernel.coef0() {
        push_line(text, "coef0", [Exact(coef0)]);
    }
    Ok(())
}

/// A ball's decision value is 2·f(x) − K(x, x), which is a one-class SVM's if K(x, x) is constant.
fn flatten_ball(listing: &mut Listing, kernel: &Kernel, machine: &Machine) -> Result<()> {
    let diagonal = match kernel {
        Kernel::Rbf { .. } => 1.0,
        // It is part of the intercept.
        Kernel::Precomputed if machine.support_vectors().view().n_columns() == 1 => 0.0,
        _ => return Err(Error::inexpressible("LIBSVM can hold an SVDD only with the RBF kernel")),
    };
    listing.coefficients *= 2.0;
    listing.rho[0] = 2.0 * listing.rho[0] + diagonal;
    check_finite(listing.coefficients.iter().chain(&listing.rho))
}
