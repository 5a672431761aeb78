//! Estimates the time that is left of a download or an encoding, the stages that can take minutes at an even pace.

use std::time::{Duration, Instant};

use super::progress::Stage;

/// An estimate from a shorter time would jump about.
const MIN_MEASURED: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Countdown {
    /// The first and the latest report of the current stage. Work that carries on from a cancelled run does not start at 0.
    reports: Option<[Report; 2]>,
}

#[derive(Clone, Copy)]
struct Report {
    stage: Stage,
    fraction: f32,
    time: Instant,
}

impl Countdown {
    pub fn update(&mut self, stage: Stage, fraction: f32) {
        self.add(Report { stage, fraction, time: Instant::now() });
    }

    fn add(&mut self, report: Report) {
        let first = match self.reports {
            Some([first, latest]) if latest.stage == report.stage && latest.fraction <= report.fraction => {
                first
            }
            _ => report,
        };
        self.reports = matches!(report.stage, Stage::Download | Stage::Encode).then_some([first, report]);
    }

    /// Words such as "about 3 min left", once the pace is known.
    pub fn time_left(&self) -> Option<String> {
        let [first, latest] = self.reports?;
        let measured = latest.time - first.time;
        if measured < MIN_MEASURED || latest.fraction == first.fraction {
            return None;
        }
        let seconds = measured.as_secs_f32() * (1.0 - latest.fraction) / (latest.fraction - first.fraction);
        Some(match seconds {
            ..90.0 => format!("about {:.0} s left", seconds.ceil()),
            90.0..5400.0 => format!("about {:.0} min left", seconds / 60.0),
            _ => format!("about {:.1} h left", seconds / 3600.0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_since_the_stage_began() {
        let start = Instant::now();
        let mut countdown = Countdown::default();
        let mut report = |stage, fraction, seconds| {
            countdown.add(Report { stage, fraction, time: start + Duration::from_secs(seconds) });
            countdown.time_left()
        };
        assert_eq!(report(Stage::Encode, 0.5, 0), None);
        assert_eq!(report(Stage::Encode, 0.625, 60).unwrap(), "about 3 min left");
        assert_eq!(report(Stage::Encode, 0.875, 90).unwrap(), "about 30 s left");
        // The next column starts from nothing.
        assert_eq!(report(Stage::Encode, 0.0, 100), None);
        assert_eq!(report(Stage::Neighbors, 0.5, 200), None);
    }
}
