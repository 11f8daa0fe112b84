//! From LIBSVM's model file to a model. The library checks that the parts fit together.

use std::io::Cursor;
use std::ops::Range;

use ndarray::Array2;
use widestreet::model::{Classes, MachineParts, Sigmoid};
use widestreet::{
    Classifier, Gamma, Kernel, Margin, Matrix, Model, NoveltyDetector, OneClass, Regressor,
    SparseMatrix, Svc, Svr, Tube,
};

use super::listing::{negate, starts};
use super::{LibsvmModel, Listing};
use crate::foreign::error::{Error, Result};
use crate::foreign::header::{Header, decode, parse_value, split_word};
use crate::foreign::{Format, Rows, Rule, UNKNOWN_REPORT, sorting_order};

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

/// The support vectors, with the indices that their columns have.
struct Vectors {
    matrix: Matrix,
    indices: Range<usize>,
}

impl LibsvmModel {
    /// Reads a model file. That doesn't say how many features the data had, so the model takes
    /// those of its support vectors and all of these `indices`, which start at 0 or 1.
    ///
    /// Nor does it record C, ν or ε: the model's settings have their defaults.
    pub fn parse(bytes: &[u8], indices: Range<usize>) -> Result<Self> {
        if Format::of(bytes) != Some(Format::Libsvm) {
            return Err(Error::NotOf("LIBSVM"));
        }
        let text = decode(bytes);
        let header = Header::parse(&text, &KEYS, "SV")?;
        let (kind, kernel) = (header.one::<String>("svm_type")?, read_kernel(&header)?);
        let k = match (kind.as_str(), header.one::<u16>("nr_class")?) {
            ("c_svc" | "nu_svc", 1) => {
                return Ok(Self::new(Rule::Constant(header.one("label")?), 1));
            }
            ("c_svc" | "nu_svc", k @ 2..) | (_, k @ 2) => usize::from(k),
            _ => return Err(header.refuse("nr_class")),
        };
        let rho: Vec<f64> = header.list("rho", k * (k - 1) / 2)?;
        let (coefficients, rows) = read_body(&header, k - 1)?;
        let vectors = Vectors::new(rows, &kernel, indices)?;
        let first_index = vectors.indices.start;
        let listing = Listing {
            labels: Vec::new(),
            starts: Vec::new(),
            vectors: (0..coefficients.ncols()).collect(),
            coefficients,
            reports: vec![UNKNOWN_REPORT; rho.len()],
            rho,
            sigmoids: None,
        };

        let (mut error_scale, mut density_marks) = (None, None);
        let model: Model = match kind.as_str() {
            "c_svc" | "nu_svc" => {
                let margin = if kind == "c_svc" { Margin::default() } else { Margin::Nu(0.5) };
                let settings = Svc { margin, kernel, ..Svc::default() };
                read_classifier(&header, settings, k, listing, &vectors)?.into()
            }
            "epsilon_svr" | "nu_svr" => {
                error_scale = header.finite("probA", 1)?.map(|terms| terms[0]);
                let tube = if kind == "nu_svr" { Tube::Nu(0.5) } else { Tube::default() };
                let parts = vectors.parts(&kernel, listing);
                Regressor::from_parts(Svr { tube, kernel, ..Svr::default() }, parts)?.into()
            }
            "one_class" => {
                density_marks = header.finite("prob_density_marks", Self::N_MARKS)?;
                let (rho, parts) = (listing.rho[0], vectors.parts(&kernel, listing));
                let settings = OneClass { kernel, ..OneClass::default() };
                NoveltyDetector::from_parts(settings, rho, parts)?.into()
            }
            _ => return Err(header.refuse("svm_type")),
        };
        Ok(Self { rule: Rule::Fitted(model), first_index, error_scale, density_marks })
    }
}

fn read_kernel(header: &Header) -> Result<Kernel> {
    let (gamma, coef0) = (|| header.one("gamma").map(Gamma::Value), || header.one("coef0"));
    Ok(match header.one::<String>("kernel_type")?.as_str() {
        "linear" => Kernel::Linear,
        "polynomial" => {
            Kernel::Polynomial { degree: header.one("degree")?, gamma: gamma()?, coef0: coef0()? }
        }
        "rbf" => Kernel::Rbf { gamma: gamma()? },
        "sigmoid" => Kernel::Sigmoid { gamma: gamma()?, coef0: coef0()? },
        "precomputed" => Kernel::Precomputed,
        _ => return Err(header.refuse("kernel_type")),
    })
}

/// Each line is a data file's row, but with `n_coefficients` in place of its label.
fn read_body(header: &Header, n_coefficients: usize) -> Result<(Array2<f64>, Option<Rows>)> {
    let (mut coefficients, mut rows, mut last_line) = (Vec::new(), Vec::new(), 1);
    for (line, mut rest) in header.body() {
        for _ in 0..n_coefficients {
            let word;
            (word, rest) = split_word(rest);
            coefficients.push(parse_value(word, line)?);
        }
        // Each row keeps its line's number, for the parser's messages.
        rows.resize(rows.len() + line - last_line, b'\n');
        rows.extend_from_slice(b"0 ");
        rows.extend_from_slice(rest.as_bytes());
        last_line = line;
    }
    let n_vectors = coefficients.len() / n_coefficients;
    Error::check_count("support vectors", header.one("total_sv")?, n_vectors)?;
    let by_vector = Array2::from_shape_vec((n_vectors, n_coefficients), coefficients);
    let coefficients = by_vector.expect("every line gave all of them").reversed_axes();
    let rows = (n_vectors > 0).then(|| Rows::read(Cursor::new(rows))).transpose()?;
    Error::check_count("rows", n_vectors, rows.as_ref().map_or(0, |rows| rows.labels.len()))?;
    Ok((coefficients, rows))
}

fn read_classifier(
    header: &Header,
    settings: Svc,
    k: usize,
    listing: Listing,
    vectors: &Vectors,
) -> Result<Classifier> {
    let (labels, starts) = (header.list("label", k)?, starts(&header.list("nr_sv", k)?));
    if starts[k] != listing.vectors.len() {
        return Err(header.refuse("nr_sv"));
    }
    let [a, b] = ["probA", "probB"].map(|key| header.optional::<f64>(key, listing.rho.len()));
    let sigmoids = match (a?, b?) {
        (Some(a), Some(b)) => Some(a.into_iter().zip(b).collect()),
        (Some(_), None) => return Err(Error::Missing("probB")),
        (None, Some(_)) => return Err(Error::Missing("probA")),
        (None, None) => None,
    };
    let order = sorting_order(&labels);
    let mut sorted = Listing { labels, starts, sigmoids, ..listing }.reordered(&order);
    let sigmoid = |&(a, offset): &(f64, f64)| Sigmoid { slope: -a, offset };
    let classes = Classes {
        labels: sorted.labels.clone(),
        support_counts: sorted.counts(),
        weights: vec![1.0; k],
        sigmoids: sorted.sigmoids.as_ref().map(|all| all.iter().map(sigmoid).collect()),
        libsvm_order: Some(sorting_order(&Vec::from_iter(order.iter().map(|&it| it as i64)))),
        answers_likeliest: false,
    };
    sorted.coefficients.iter_mut().chain(&mut sorted.rho).for_each(|it| *it = negate(*it));
    let parts = vectors.parts(&settings.kernel, sorted);
    let settings = Svc { probability: classes.sigmoids.is_some(), ..settings };
    Ok(Classifier::from_parts(settings, classes, parts)?)
}

impl Vectors {
    fn new(rows: Option<Rows>, kernel: &Kernel, least: Range<usize>) -> Result<Self> {
        if matches!(kernel, Kernel::Precomputed) {
            let columns = rows.map(|rows| rows.serial_columns(i32::MAX as usize)).transpose()?;
            let columns = columns.unwrap_or_default();
            let end = columns.iter().map(|column| column + 2).fold(least.end.max(2), usize::max);
            let numbers = Array2::from_shape_fn((columns.len(), 1), |(row, _)| columns[row] as f64);
            return Ok(Self { matrix: Matrix::Dense(numbers), indices: 1..end });
        }
        let own = rows.as_ref().map_or(1..2, Rows::indices);
        let indices = own.start.min(least.start)..own.end.max(least.end);
        let matrix = match rows {
            Some(rows) => rows.features(indices.clone()),
            None => Matrix::Sparse(SparseMatrix::new(indices.len(), vec![0], vec![], vec![])?),
        };
        Ok(Self { matrix, indices })
    }

    fn parts(&self, kernel: &Kernel, listing: Listing) -> MachineParts {
        MachineParts {
            gamma: if let Some(Gamma::Value(gamma)) = kernel.gamma() { gamma } else { 0.0 },
            n_features: self.indices.len(),
            support_vectors: self.matrix.view().select_rows(&listing.vectors),
            // The training rows are unknown, so the vectors' places in the file stand in.
            support: listing.vectors,
            coefficients: listing.coefficients,
            intercepts: listing.rho.into_iter().map(negate).collect(),
            reports: listing.reports,
            weights: None,
        }
    }
}
