//! Fades in a C sensor's samples, and has Python measure them. See docs/runtimes.md to run it.

use libflow::{Pool, Publisher, Result};
use serde::Deserialize;
use std::time::Duration;

#[derive(Deserialize)]
struct Loudness {
    frame: u64,
    level: f64,
}

fn fade_in(samples: Publisher) -> Publisher {
    let gains = (0..).map(|count| (count as f64 / 300.0).min(1.0));
    let pairs = samples.iter::<f64>().zip(gains);
    libflow::try_from_iter(pairs.map(|(sample, gain)| sample.map(|sample| sample * gain)))
}

fn main() -> Result<()> {
    let python = Pool::python().path("..").start()?;
    let sensor = libflow::native("libsensor.so", "sensor_open").arg("mic0").arg(100);
    // SAFETY: sensor_open takes a string and an int64_t.
    let samples = fade_in(unsafe { sensor.publisher() });
    for each in python.function("levels:loudness").stream_arg(samples).arg(100).publisher().iter() {
        let Loudness { frame, level } = each?;
        println!("{frame} {level:.2}");
        if level > 0.7 {
            break; // stops the generator, fade_in and the sensor
        }
    }
    python.shutdown(Duration::from_secs(1))
}
