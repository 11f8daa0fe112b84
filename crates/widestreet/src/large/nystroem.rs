//! Kernel SVMs whose support vectors are chosen beforehand (Nyström's method).
//!
//! ```text
//! minimise  ½ βᵀKβ + C Σ weight·loss(row)   with   f(x) = Σ βⱼ K(x, landmark j) + intercept
//! ```
//!
//! K is the landmarks' own kernel matrix. That is the exact problem with every other coefficient
//! held at zero, and a linear SVM on the rows' kernel values. As in the exact one, a pair of
//! classes has only its own rows and support vectors. A solve stops on the relative duality gap.
//!
//! A row's outer product costs many times its kernel values, and far from the optimum most rows
//! are curved. So a solve starts on a sample, and meets all rows only once few are.

use ndarray::Array2;

use super::Fit;
use super::draw::Drawn;
use super::setup::{Basis, Role, Setup};
use super::span::Span;
use super::survey::{Aim, Survey};
use crate::error::{check_memory, check_setting};
use crate::linear::check_settings;
use crate::solver::linear::{
    DataSummary, Loss, MAX_FACTORED, NewtonSetup, NewtonState, PenaltyMatrix, ScalarLoss,
};
use crate::svm::{check_room_for_pairs, pairs, ranges};
use crate::{
    Classes, Classifier, Error, Intercept, Kernel, LinearSvr, MachineParts, Margin, Matrix,
    Regressor, Report, Result, Status, Stopping, Svc, Svr, Tube,
};

/// A solve holds this many square matrices, whose order is the number of landmarks.
const SQUARES: usize = 6;
/// They then take 13 GB.
const MAX_LANDMARKS: usize = 1 << 14;
/// The first sample has this many rows for each landmark, and no fewer than that.
const ROWS_PER_LANDMARK: f64 = 8.0;
const MIN_SAMPLE: f64 = 2048.0;
/// A sample has from this many to that many times fewer rows than what follows it.
const GROWTH: (f64, f64) = (2.5, 8.0);
/// A rare class fills this share of a sample, or is all in it.
const MIN_CLASS_SHARE: f64 = 0.1;
/// A sample's solve stops at this gap, or after this many steps.
const SAMPLE_GAP: f64 = 0.01;
const SAMPLE_STEPS: u64 = 30;
/// With no limit of its own, a solve has stalled after this many steps and one for each landmark.
/// Kernel values of very different sizes leave its directions few digits, and it would creep on.
const MAX_STEPS: u64 = 2000;
/// A fit has stalled if the ridge on the landmarks' kernel matrix may cost this share of the
/// objective. The bound on that is often ten times too high, so a smaller share raises false alarms.
const MAX_RIDGE_COST: f64 = 0.1;
/// The linear kernel is held to this share, since it can start again in the landmarks' span.
const MAX_LINEAR_RIDGE_COST: f64 = 1e-4;

/// What all functions of a model share.
struct Plan {
    survey: Survey,
    drawn: Drawn,
    kernel: Kernel,
    gamma: f64,
    band: ScalarLoss,
    aim: Aim,
    stopping: Stopping,
}

/// One decision function, and how it came about.
struct Function {
    /// One for each of its landmarks.
    coefficients: Vec<f64>,
    intercept: f64,
    /// A linear kernel's, if it was solved in the landmarks' [`Span`].
    weights: Option<Vec<f64>>,
    report: Report,
}

/// How the rows' kernel values with a basis lie.
struct Geometry<'a> {
    /// Those of a typical row.
    centre: &'a [f64],
    metric: Option<&'a PenaltyMatrix>,
    /// The largest K(x, x).
    squared_radius: f64,
}

/// Some classes, each with its role.
type Cast<'a> = &'a [(usize, Role)];

impl Fit<'_> {
    pub(crate) fn classify(&self, svc: &Svc) -> Result<Classifier> {
        let Margin::C(c) = svc.margin else {
            return Err(Error::Unsupported("landmarks need a margin that is set by C, not by nu"));
        };
        if svc.probability {
            return Err(Error::Unsupported("a model with landmarks can't have probabilities"));
        }
        check_settings(c, Intercept::Free, &svc.stopping)?;
        let wanted = check_landmarks(svc.landmarks, &svc.kernel)?;
        let mut survey = self.survey(&svc.kernel, Some(&svc.class_weight))?;
        let weights = survey.weigh_classes(&svc.class_weight)?;
        check_room_for_pairs(weights.len(), wanted.max(weights.len()), 1)?;
        let plan = self.plan(
            survey,
            (&svc.kernel, wanted),
            (ScalarLoss::hinge(false), Aim::SIGNS),
            svc.stopping,
        )?;

        let (k, owned) = (weights.len(), ranges(&plan.drawn.counts));
        let all_pairs = Vec::from_iter(pairs(k));
        let fit_pair = |(first, second): (usize, usize), in_span| {
            let role =
                |class, sign| Ok((class, plan.survey.role(class, sign, c * weights[class])?));
            let roles: [Result<_>; 2] = [role(first, -1.0), role(second, 1.0)];
            let roles = roles.into_iter().collect::<Result<Vec<_>>>()?;
            let landmarks = Vec::from_iter(owned[first].clone().chain(owned[second].clone()));
            self.fit_function(&plan, &roles, &landmarks, in_span, 1.0 / all_pairs.len() as f64)
        };
        let functions = plan.fit(all_pairs.len(), |in_span| {
            self.job.map_long(&all_pairs, |&classes| fit_pair(classes, in_span))
        })?;
        let mut coefficients = Array2::zeros((k - 1, plan.drawn.rows.len()));
        for (&(first, second), function) in all_pairs.iter().zip(&functions) {
            let (earlier, later) = function.coefficients.split_at(owned[first].len());
            for (row, class, values) in [(second - 1, first, earlier), (first, second, later)] {
                owned[class]
                    .clone()
                    .zip(values)
                    .for_each(|(j, &value)| coefficients[(row, j)] = value);
            }
        }
        let (labels, support_counts) = (plan.survey.labels(), plan.drawn.counts.clone());
        let classes = Classes {
            labels,
            support_counts,
            weights,
            sigmoids: None,
            libsvm_order: None,
            answers_likeliest: false,
        };
        Classifier::from_parts(svc.clone(), classes, plan.assemble(coefficients, &functions))
            .map_err(|_| Error::Overflow)
    }

    pub(crate) fn regress(&self, svr: &Svr) -> Result<Regressor> {
        let Svr { c, tube: Tube::Epsilon(epsilon), stopping, .. } = *svr else {
            return Err(Error::Unsupported(
                "landmarks need a tube that is set by epsilon, not by nu",
            ));
        };
        let band = LinearSvr { c, epsilon, stopping, ..LinearSvr::default() }.checked_band()?;
        let wanted = check_landmarks(svr.landmarks, &svr.kernel)?;
        let survey = self.survey(&svr.kernel, None)?;
        let aim = survey.aim(band, true);
        let role = survey.role(0, -aim.offset, c)?;
        let plan = self.plan(survey, (&svr.kernel, wanted), (band, aim), stopping)?;
        let landmarks = Vec::from_iter(0..plan.drawn.rows.len());
        let functions = plan.fit(1, |in_span| {
            Ok(vec![self.fit_function(&plan, &[(0, role)], &landmarks, in_span, 1.0)?])
        })?;
        let coefficients =
            Array2::from_shape_fn((1, landmarks.len()), |(_, j)| functions[0].coefficients[j]);
        Regressor::from_parts(svr.clone(), plan.assemble(coefficients, &functions))
            .map_err(|_| Error::Overflow)
    }

    fn plan(
        &self,
        survey: Survey,
        (kernel, wanted): (&Kernel, usize),
        (band, aim): (ScalarLoss, Aim),
        stopping: Stopping,
    ) -> Result<Plan> {
        let gamma = kernel.resolve_gamma(survey.n_columns, survey.values.variance)?;
        let (drawn, kernel) = (self.draw(&survey, wanted)?, kernel.with_gamma(gamma));
        Ok(Plan { survey, drawn, kernel, gamma, band, aim, stopping })
    }

    /// Fits some classes on some of the landmarks.
    fn fit_function(
        &self,
        plan: &Plan,
        classes: Cast,
        landmarks: &[usize],
        in_span: bool,
        share: f64,
    ) -> Result<Function> {
        let points = plan.drawn.points.view().select_rows(landmarks);
        if in_span {
            return self.fit_in_span(plan, classes, &Span::new(&points.view(), self.job)?, share);
        }
        let (basis, size) = (Basis { kernel: plan.kernel.clone(), points }, landmarks.len());
        check_memory(SQUARES * size_of::<f64>() * size * size)?;
        let (packed, mut matrix) = (basis.pack(self.job)?, vec![0.0; size * size]);
        packed.fill(&basis.points.view(), &Vec::from_iter(0..size), &mut matrix, size)?;
        let mean = |column: &[f64]| column.iter().sum::<f64>() / size as f64;
        let centre = Vec::from_iter(matrix.chunks_exact(size).map(mean));
        let metric = PenaltyMatrix::new(matrix, size)?;
        let squared_radius = packed.largest_diagonal(plan.survey.squared_radius);
        let geometry = Geometry { centre: &centre, metric: Some(&metric), squared_radius };
        let mut function = self.solve_on(plan, classes, basis, geometry, share)?;

        // The solver's gap is that of the metric, which has a ridge.
        let (hidden, report) = (metric.ridge_cost(&function.coefficients), &mut function.report);
        let is_linear = plan.kernel == Kernel::Linear;
        let limit = if is_linear { MAX_LINEAR_RIDGE_COST } else { MAX_RIDGE_COST };
        if hidden > plan.stopping.tol.max(limit) * report.objective {
            report.gap += hidden / (report.objective - hidden).max(0.0);
            if report.status == Status::Converged {
                report.status = Status::Stalled;
            }
        }
        Ok(function)
    }

    fn fit_in_span(&self, plan: &Plan, classes: Cast, span: &Span, share: f64) -> Result<Function> {
        let (centre, size) = (&span.centre, span.centre.len());
        check_memory(SQUARES * size_of::<f64>() * size * size)?;
        // The penalty is the plain one, but that many directions are factored only with a metric.
        let identity = || PenaltyMatrix::new(Array2::eye(size).into_raw_vec_and_offset().0, size);
        let metric = (size >= MAX_FACTORED).then(identity).transpose()?;
        let squared_radius = plan.survey.squared_radius;
        let geometry = Geometry { centre, metric: metric.as_ref(), squared_radius };
        let basis = Basis { kernel: Kernel::Linear, points: Matrix::Dense(span.basis.clone()) };
        let solved = self.solve_on(plan, classes, basis, geometry, share)?;
        Ok(Function {
            weights: Some(span.weights(&solved.coefficients)),
            coefficients: span.coefficients(&solved.coefficients),
            ..solved
        })
    }

    /// Solves for the coefficients of a basis, on growing samples.
    fn solve_on(
        &self,
        plan: &Plan,
        classes: Cast,
        basis: Basis,
        Geometry { centre, metric, squared_radius }: Geometry,
        share: f64,
    ) -> Result<Function> {
        let size = centre.len();
        let counts = Vec::from_iter(
            classes.iter().map(|(class, _)| plan.survey.classes[*class].count as f64),
        );
        let (n_rows, loss) = (counts.iter().sum::<f64>(), Loss::Scalar(plan.band));
        let sizes = sample_sizes(n_rows, size);
        let mut setup =
            Setup { loss, intercept: Intercept::Free, roles: Vec::new(), basis: Some(basis) };
        let (mut stage, mut report) = (NewtonState::cold(vec![0.0; size + 1]), Report::EMPTY);
        let limit = plan.stopping.max_iter.unwrap_or(MAX_STEPS + size as u64);
        let last = Stopping { max_iter: Some(limit), ..plan.stopping };
        for &sampled in &sizes {
            let thinned = |(&(_, role), count): (&(usize, Role), &f64)| {
                let share = (sampled / n_rows).max(MIN_CLASS_SHARE * sampled / count).min(1.0);
                // The full cost would fit the sample's noise, and its own too smooth a function.
                Role { cost: role.cost / share.sqrt(), share, ..role }
            };
            setup.roles = classes.iter().zip(&counts).map(thinned).collect();
            let rough = Stopping { tol: SAMPLE_GAP, max_iter: Some(SAMPLE_STEPS), ..plan.stopping };
            let problem = NewtonSetup {
                loss,
                summary: DataSummary {
                    n_rows: sampled as usize,
                    dim: size + 1,
                    squared_radius,
                    largest_target: plan.aim.largest,
                },
                has_free_intercept: true,
                spread: plan.aim.spread,
                centre,
                penalty_matrix: metric,
                stopping: if sampled < n_rows { rough } else { last },
            };
            let share = share * sampled / sizes.iter().sum::<f64>();
            report = self.solve(&setup, problem, &mut stage, share)?;
        }
        if report.status == Status::IterationLimit && plan.stopping.max_iter.is_none() {
            report.status = Status::Stalled;
        }
        let intercept = stage.point.remove(size) + plan.aim.offset;
        Ok(Function { coefficients: stage.point, intercept, weights: None, report })
    }
}

impl Plan {
    /// Has `fit` fit all functions, and tells it whether in the landmarks' span. A linear kernel
    /// goes there if its values would lose a column, or turn out to.
    fn fit(
        &self,
        n_functions: usize,
        fit: impl Fn(bool) -> Result<Vec<Function>>,
    ) -> Result<Vec<Function>> {
        let points = self.drawn.points.view();
        let has_span = self.kernel == Kernel::Linear && Span::is_affordable(&points, n_functions);
        if has_span && Span::is_needed(&points) {
            return fit(true);
        }
        let functions = fit(false)?;
        let has_stalled = functions.iter().any(|it| it.report.status == Status::Stalled);
        if has_span && has_stalled { fit(true) } else { Ok(functions) }
    }

    fn assemble(self, coefficients: Array2<f64>, functions: &[Function]) -> MachineParts {
        let weights: Option<Vec<_>> = functions.iter().map(|it| it.weights.as_ref()).collect();
        let shape = (functions.len(), self.survey.n_columns);
        MachineParts {
            gamma: self.gamma,
            n_features: self.survey.n_columns,
            support: self.drawn.rows,
            support_vectors: self.drawn.points,
            coefficients,
            intercepts: functions.iter().map(|function| function.intercept).collect(),
            reports: functions.iter().map(|function| function.report).collect(),
            weights: weights.map(|rows| Array2::from_shape_fn(shape, |(i, j)| rows[i][j])),
        }
    }
}

/// Gives the number of landmarks, unless that or the kernel won't do.
fn check_landmarks(landmarks: Option<usize>, kernel: &Kernel) -> Result<usize> {
    let count = landmarks.unwrap_or(0);
    let is_valid = (1..=MAX_LANDMARKS).contains(&count);
    if !is_valid {
        let (name, requirement) = ("the number of landmarks", "from 1 to 16384");
        return Err(Error::Setting { name, requirement, value: count.to_string() });
    }
    kernel.check()?;
    match *kernel {
        Kernel::Sigmoid { .. } | Kernel::Precomputed | Kernel::Custom(_) => {
            Err(Error::Unsupported(
                "landmarks need the RBF, Laplacian, chi-squared, polynomial or linear kernel",
            ))
        }
        // Otherwise the penalty isn't convex.
        Kernel::Polynomial { coef0, .. } => {
            check_setting("coef0", coef0, coef0 >= 0.0, "zero or positive with landmarks")
                .map(|()| count)
        }
        _ => Ok(count),
    }
}

/// The rows of each solve in turn. The last has all.
fn sample_sizes(n_rows: f64, n_landmarks: usize) -> Vec<f64> {
    let ratio = n_rows / MIN_SAMPLE.max(ROWS_PER_LANDMARK * n_landmarks as f64);
    if ratio < GROWTH.0 {
        return vec![n_rows];
    }
    let n_samples = ratio.log(GROWTH.1).ceil();
    (0..=n_samples as i32).rev().map(|i| n_rows / ratio.powf(f64::from(i) / n_samples)).collect()
}
