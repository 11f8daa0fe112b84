//! The settings of SGD in the header. The library refuses numbers that aren't finite in them.

use serde::{Deserialize, Serialize};
use widestreet as library;

#[derive(Serialize, Deserialize)]
#[serde(remote = "library::Sgd")]
pub(super) struct Sgd {
    #[serde(with = "Loss")]
    loss: library::SgdLoss,
    #[serde(with = "Penalty")]
    penalty: library::Penalty,
    alpha: f64,
    #[serde(with = "Schedule")]
    schedule: library::Schedule,
    intercept_rate: f64,
    #[serde(with = "class_weight")]
    class_weight: library::ClassWeight,
    shuffle: bool,
    average_from: Option<u64>,
    max_epochs: u64,
    tol: Option<f64>,
    patience: u64,
    validation: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "library::SgdLoss", rename_all = "snake_case")]
enum Loss {
    Hinge,
    SquaredHinge,
    Perceptron,
    Logistic,
    ModifiedHuber,
    SquaredError,
    Huber { epsilon: f64 },
    EpsilonInsensitive { epsilon: f64 },
    SquaredEpsilonInsensitive { epsilon: f64 },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "library::Penalty", rename_all = "snake_case")]
enum Penalty {
    L2,
    L1,
    ElasticNet { l1_ratio: f64 },
    None,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "library::Schedule", rename_all = "snake_case")]
enum Schedule {
    Optimal,
    Constant { rate: f64 },
    InverseScaling { rate: f64, power: f64 },
    Adaptive { rate: f64 },
    PassiveAggressive { rate: f64 },
    SoftPassiveAggressive { rate: f64 },
}

mod class_weight {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use widestreet::ClassWeight;

    use crate::model::settings::ClassWeight as Stored;

    pub fn serialize<S: Serializer>(weight: &ClassWeight, to: S) -> Result<S::Ok, S::Error> {
        Stored::encode(weight).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ClassWeight, D::Error> {
        Stored::deserialize(from).map(Stored::decode)
    }
}
