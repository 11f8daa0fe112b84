//! The made-up data sets have the shapes that they promise.

use ndarray::{Array1, Axis};
use widestreet::generate::{Pattern, Quadratic, TwoClasses};

#[test]
fn gaussians_have_their_centres_and_spread() {
    let settings =
        TwoClasses { samples: 20_000, flipped: 0.0, ..TwoClasses::new(Pattern::Gaussians) };
    let (x, y) = settings.generate().unwrap();
    assert_eq!(y.iter().sum::<i64>(), 0);
    let centres = Array1::from_iter(y.iter().map(|&label| 2.0 * label as f64));
    let offsets = x - centres.insert_axis(Axis(1));
    assert!(offsets.mean().unwrap().abs() < 0.02);
    assert!((offsets.var(0.0) - (1.0 + 0.3 * 0.3)).abs() < 0.03);
}

#[test]
fn flipping_changes_exactly_its_share_of_the_labels_and_nothing_else() {
    let noisy = TwoClasses::new(Pattern::Gaussians);
    let (x, y) = noisy.generate().unwrap();
    let (clean_x, clean_y) = TwoClasses { flipped: 0.0, ..noisy }.generate().unwrap();
    assert_eq!(x, clean_x);
    assert_eq!(y.iter().zip(clean_y).filter(|&(&y, clean)| y != clean).count(), 10);
    assert_ne!(x, TwoClasses { seed: 1, ..noisy }.generate().unwrap().0);
}

#[test]
fn without_noise_the_points_lie_on_their_curves() {
    for pattern in [Pattern::Moons, Pattern::Circles] {
        let (x, y) = TwoClasses { noise: 0.0, ..TwoClasses::new(pattern) }.generate().unwrap();
        for (point, label) in x.outer_iter().zip(y) {
            let (centre, radius) = match (pattern, label) {
                (Pattern::Moons, 1) => ([1.0, 0.5], 1.0),
                (Pattern::Circles, 1) => ([0.0, 0.0], 0.5),
                _ => ([0.0, 0.0], 1.0),
            };
            assert!(((point[0] - centre[0]).hypot(point[1] - centre[1]) - radius).abs() < 1e-12);
        }
    }
    let (x, y) = Quadratic { noise: 0.0, ..Quadratic::default() }.generate().unwrap();
    for (x, y) in x.iter().zip(y) {
        assert!(x.abs() <= 3.0 && (y - (0.5 * (x + 1.0).powi(2) + 1.5)).abs() < 1e-12);
    }
}

#[test]
fn bad_settings_are_named() {
    let good = TwoClasses::new(Pattern::Moons);
    for (bad, name) in [
        (TwoClasses { samples: 0, ..good }, "samples"),
        (TwoClasses { samples: usize::MAX, ..good }, "samples"),
        (TwoClasses { noise: f64::NAN, ..good }, "noise"),
        (TwoClasses { flipped: 5.0, ..good }, "flipped"),
    ] {
        assert!(bad.generate().unwrap_err().to_string().starts_with(name));
    }
}
