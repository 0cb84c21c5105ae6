//! Runs the scenario that test_scenarios.py names, and prints its result as JSON.

mod large;
mod pools;
mod values;

use futures::executor::{block_on, block_on_stream};
use futures::future::{join, join_all, select};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use libflow::{ErrorKind, Pool, Publisher, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::error::Error;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, process};

fn take<T: DeserializeOwned>(count: usize, publisher: Publisher) -> Result<Vec<T>> {
    publisher.iter().take(count).collect()
}

fn all<T: DeserializeOwned>(publisher: Publisher) -> Result<Vec<T>> {
    publisher.iter().collect()
}

fn failure(publisher: Publisher) -> Value {
    let mut items: Vec<Result<i64>> = publisher.iter().collect();
    let error = items.pop().unwrap().unwrap_err();
    json!({
        "items": items.into_iter().flatten().collect::<Vec<_>>(),
        "message": error.to_string(),
        "type": error.type_name(),
        "trace": error.trace(),
        "cause": error.source().map(ToString::to_string),
        "lost": error.kind() == ErrorKind::WorkerLost,
    })
}

fn sensor() -> Publisher {
    // SAFETY: sensor_open takes a string and an int64_t.
    unsafe { libflow::native("libsensor.so", "sensor_open").arg("mic0").arg(4).publisher() }
}

#[derive(Deserialize, Serialize)]
struct Order {
    order_id: u32,
    day: String,
    price: String,
    tags: Vec<String>,
    note: Option<String>,
}

/// Counts, and says how far when it is dropped.
struct Endless(i64, mpsc::Sender<i64>);

impl Iterator for Endless {
    type Item = i64;

    fn next(&mut self) -> Option<i64> {
        self.0 += 1;
        Some(self.0)
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        self.1.send(self.0).unwrap();
    }
}

fn run(scenario: &str, pool: &Pool) -> Result<Value> {
    let subject = |name: &str| pool.function(&format!("subjects:{name}"));
    let has_stopped = || subject("has_stopped").call::<bool>();
    Ok(match scenario {
        "demand" => {
            let mut numbers = subject("counting").publisher().window(4, 0).iter::<i64>();
            numbers.nth(9).unwrap()?;
            subject("settled_steps").call()?
        }
        "leave" => json!([take::<i64>(3, subject("counting").publisher())?, has_stopped()?]),
        "cancel" => {
            let mut items = subject("stalled").publisher().stream::<i64>();
            block_on(items.try_next())?;
            let is_waiting = items.next().now_or_never().is_none();
            drop(items);
            json!(is_waiting && has_stopped()?)
        }
        "error" => failure(subject("failing").publisher()),
        "values" => {
            let values = all::<ciborium::Value>(subject("values").publisher())?;
            subject("changed").arg(values).call()?
        }
        "records" => json!(all::<Order>(subject("orders").publisher())?),
        "mismatch" => {
            let error = all::<String>(subject("counting").publisher()).unwrap_err();
            json!([error.to_string(), has_stopped()?])
        }
        "instant_as_json" => subject("event").call()?,
        "nested_executor" => {
            let items = libflow::from_iter(block_on_stream(stream::iter([1, 2])));
            pool.function("builtins:sum").stream_arg(items).call()?
        }
        "killed" => {
            let end = failure(subject("dying").publisher());
            let afterwards: i64 = pool.function("builtins:abs").arg(-1).call()?;
            json!({"lost": end["lost"], "message": end["message"], "afterwards": afterwards})
        }
        "feed" => {
            let (sender, cleaned_up) = mpsc::channel();
            let endless = libflow::from_iter(Endless(0, sender));
            let items: Value = subject("first").arg(3).stream_arg(endless).call()?;
            json!({"items": items, "steps": cleaned_up.recv().unwrap()})
        }
        "own_error" => {
            let failing =
                || libflow::try_from_iter([Ok(1), Err(io::Error::other("the disk is full"))]);
            let error = all::<i64>(subject("doubled").stream_arg(failing()).publisher());
            let seen: String = subject("caught").stream_arg(failing()).call()?;
            json!({"seen": seen, "home": error.unwrap_err().source().unwrap().is::<io::Error>()})
        }
        "dropped_source" => {
            let dropped = || libflow::from_stream(stream::iter([1])).0;
            let seen: String = subject("caught").stream_arg(dropped()).call()?;
            let late = subject("passes_on_late").stream_arg(dropped()).publisher();
            json!([seen, take::<String>(1, late)?])
        }
        "panic" => {
            let panicking = libflow::from_iter((0..1).map(|_| -> i64 { panic!("out of range") }));
            subject("caught").stream_arg(panicking).call()?
        }
        "objects" => {
            let model = subject("Model").arg("tiny").load()?;
            let scaled = subject("scaled").arg(10).keyword("offset", 1);
            json!([
                model.method("greet").arg("you").call::<String>()?,
                subject("name_of").object_arg(&model).call::<String>()?,
                all::<i64>(scaled.map(libflow::from_iter([1, 2, 3])))?,
            ])
        }
        "many" => {
            let sums = block_on(join_all((0..50).map(|_| async {
                let (numbers, feed) = libflow::from_stream(stream::iter(0..300));
                let doubled = subject("doubled").stream_arg(numbers).publisher().stream();
                join(feed, doubled.try_fold(0, async |sum, item: i64| Ok(sum + item))).await.1
            })));
            json!(sums.into_iter().collect::<Result<Vec<_>>>()?)
        }
        "c" => {
            let in_python: Value = subject("first").arg(2).stream_arg(sensor()).call()?;
            json!([take::<f64>(2, sensor())?, in_python])
        }
        "jvm" => {
            let jvm = Pool::jvm().path(env::var("LIBFLOW_JAR").unwrap()).start()?;
            let letters = jvm.function("java.util.stream.Stream#of").arg("a").arg("b");
            let end = failure(jvm.function("java.lang.Integer#parseInt").arg("x").publisher());
            json!({"items": all::<String>(letters.publisher())?, "type": end["type"]})
        }
        "fair" => {
            let endless = sensor().stream::<f64>().count();
            let other = subject("doubled").arg([1]).publisher().stream::<i64>().count();
            block_on(select(endless, other));
            json!(true)
        }
        "idle" => {
            let items = subject("stalled").publisher().stream::<i64>();
            json!(block_on(items.inspect(|_| println!("waiting")).count()))
        }
        "exit" => {
            let mut pids = subject("announcing").publisher().iter::<i64>();
            println!("{}", pids.next().unwrap()?);
            process::exit(0)
        }
        "answered_at_close" => {
            let calls = (0..20).map(|i| pool.function("builtins:abs").arg(-i).call_async::<i64>());
            let shutdown = pool.shutdown_async(Duration::from_secs(60));
            let (results, stopped) = block_on(join(join_all(calls), shutdown));
            json!(stopped.and(results.into_iter().collect::<Result<Vec<_>>>())?)
        }
        "large" => large::large(pool)?,
        "large_in_other_types" => large::in_other_types(pool)?,
        _ => pools::run(scenario, pool)?,
    })
}

fn main() -> Result<()> {
    let pool = Pool::python().path(env::var("SUBJECTS").unwrap()).start()?;
    println!("{}", run(&env::args().nth(1).unwrap(), &pool)?);
    Ok(())
}
