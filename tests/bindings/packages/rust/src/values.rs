//! The scenarios about values.

use chrono::{DateTime, FixedOffset, NaiveDate, TimeDelta};
use libflow::{Pool, Result, Tensor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::time::{Duration, SystemTime};
use uuid::Uuid;

#[derive(Deserialize, Serialize)]
enum Role {
    User,
    ToolCall,
}

#[derive(Deserialize, Serialize)]
struct Token {
    token_id: i64,
    #[serde(alias = "piece")]
    text: String,
}

#[derive(Deserialize, Serialize)]
struct Request {
    prompt: String,
    stop_word: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Sampling {
    seed: i64,
    #[serde(default = "forty")]
    top_k: i64,
}

fn forty() -> i64 {
    40
}

#[derive(Deserialize, Serialize)]
struct Reply {
    tokens: Vec<Token>,
}

#[derive(Serialize)]
struct Secret {
    #[serde(skip)]
    _key: u8,
}

/// Converts a vector to a `T`, and gives what Python finds wrong with the outcome.
fn check<T: DeserializeOwned + Serialize>(pool: &Pool, index: usize) -> Result<Option<String>> {
    let ask = |name| pool.function(&format!("value_subjects:{name}")).arg("rust").arg(index);
    match ask("vector").call::<T>() {
        Ok(value) => ask("converted").arg(value).call(),
        Err(error) => ask("refused").arg(error.to_string()).call(),
    }
}

fn check_for(name: &str) -> fn(&Pool, usize) -> Result<Option<String>> {
    match name {
        "bool" => check::<bool>,
        "int8" => check::<i8>,
        "int32" => check::<i32>,
        "int64" => check::<i64>,
        "uint64" => check::<u64>,
        "bigint" => check::<i128>,
        "float32" => check::<f32>,
        "float64" => check::<f64>,
        "text" => check::<String>,
        "bytes" => check::<serde_bytes::ByteBuf>,
        "bytes[4]" => check::<serde_bytes::ByteArray<4>>,
        "uint8[4]" => check::<[u8; 4]>,
        "float32[3]" => check::<[f32; 3]>,
        "pair<int64>" => check::<(i64, i64)>,
        "list<float64>" | "vector<float64>" => check::<Vec<f64>>,
        "list<list<int64>>" => check::<Vec<Vec<i64>>>,
        "list<optional<float64>>" => check::<Vec<Option<f64>>>,
        "vector<float32>" => check::<Vec<f32>>,
        "set<int64>" => check::<BTreeSet<i64>>,
        "map<text,int64>" => check::<BTreeMap<String, i64>>,
        "map<int64,text>" => check::<BTreeMap<i64, String>>,
        "uuid" => check::<Uuid>,
        "instant" => check::<SystemTime>,
        "offset_time" => check::<DateTime<FixedOffset>>,
        "zoned_time" => check::<jiff::Zoned>,
        "date" => check::<NaiveDate>,
        "duration" => check::<jiff::SignedDuration>,
        "unsigned_duration" => check::<Duration>,
        "tensor<float32>" => check::<Tensor<f32>>,
        "Role" => check::<Role>,
        "Token" => check::<Token>,
        "Request" => check::<Request>,
        "Sampling" => check::<Sampling>,
        "Reply" => check::<Reply>,
        _ => unreachable!("no type for {name}"),
    }
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Number {
    Integer(i32),
    Float(f32),
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
enum Event {
    Usage { id: i64, cost: f64 },
    Scores { pair: (i64, f32), all: Vec<f32> },
    Counts { all: Vec<Number> },
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Reading {
    Count { value: i64, of: String },
    Level { value: f32 },
}

#[derive(Deserialize, Serialize)]
struct Envelope {
    seed: u64,
    #[serde(flatten)]
    rest: BTreeMap<String, f64>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
enum Step {
    Stop {
        stop_word: Option<String>,
        #[serde(default, alias = "topK")]
        top_k: i64,
    },
    #[serde(rename_all = "camelCase")]
    Call {
        http_url: Option<String>,
    },
    Batch {
        all: Vec<Request>,
        names: BTreeMap<String, i64>,
    },
}

#[derive(Deserialize, Serialize)]
struct Traced {
    trace_id: Option<i64>,
    #[serde(flatten)]
    request: Request,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Prompt {
    Text(String),
    Whole(Request),
}

/// What a Python expression becomes as a `T`, or the error.
fn outcome<T: DeserializeOwned + Serialize>(pool: &Pool, expression: &str) -> Value {
    match pool.function("value_subjects:literal").arg(expression).call::<T>() {
        Ok(value) => json!(value),
        Err(error) => json!(error.to_string()),
    }
}

pub fn run(scenario: &str, pool: &Pool) -> Result<Value> {
    let subject = |name: &str| pool.function(&format!("value_subjects:{name}"));
    Ok(match scenario {
        "vectors" => {
            let types: Vec<String> = subject("types").arg("rust").call()?;
            let faults = types.iter().enumerate().map(|(index, name)| check_for(name)(pool, index));
            json!([types.len(), faults.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?])
        }
        "usual_types" => subject("shown")
            .arg("2020-02-29T21:00:00.123456+09:00[Asia/Tokyo]".parse::<jiff::Zoned>().unwrap())
            .arg(Duration::from_millis(1500))
            .arg(Some(Box::new(Uuid::from_u128(0x0001_0203_0405_0607_0809_0a0b_0c0d_0eff))))
            .arg(Tensor { shape: vec![2, 2], data: vec![1_i16, 2, 3, 4] })
            .call()?,
        "more_types" => {
            #[derive(Deserialize)]
            struct Times {
                at: jiff::Timestamp,
                took: TimeDelta,
            }
            let Times { at, took } = subject("times").call()?;
            let naive = jiff::civil::date(1, 1, 1).at(2, 3, 4, 5000);
            let flags = Tensor { shape: vec![1], data: vec![true] };
            let shown = subject("shown").arg(at).arg(took).arg(naive).arg(naive.time());
            json!([shown.arg(&flags).call::<Value>()?, flags])
        }
        "hyphens" => outcome::<(Token, Role)>(pool, "{'token-id': 7, 'text': 'a'}, 'tool-call'"),
        "not_json" => outcome::<Value>(pool, "{'loss': float('nan')}"),
        "buffered_numbers" => json!([
            outcome::<Event>(pool, "dict(type='Usage', id=2**53 + 1, cost=2**24 + 1)"),
            outcome::<Envelope>(pool, "dict(seed=2**53 + 1, a=1e300)"),
            outcome::<Vec<Number>>(pool, "[2**24 + 1, 2**40, 0.5]"),
            outcome::<Event>(pool, "dict(id=2**53 + 1, cost=2**53 + 1, type='Usage')"),
            outcome::<Event>(pool, "dict(type='Scores', pair=[2**24 + 1] * 2, all=[0] * 99)"),
            outcome::<Event>(pool, "dict(type='Scores', pair=[0, 0], all=array('d', [1, 1e300]))"),
            outcome::<Event>(pool, "dict(type='Counts', all=[2**24 + 1] * 99 + [2**40 + 1])"),
            outcome::<Vec<Envelope>>(pool, "[dict(seed=1)] * 99 + [dict(seed=1, a=2**53 + 1)]"),
            outcome::<Reading>(pool, "dict(value=2**24 + 1, of='a')"),
            outcome::<Reading>(pool, "dict(value=2**24 + 1)"),
        ]),
        "buffered_names" => json!([
            outcome::<Step>(pool, "dict(type='Stop', stop_word='a', topK=3, newField=1)"),
            outcome::<Step>(pool, "dict(type='Batch', all=[], names=dict(aB=1, a_b=2))"),
            outcome::<Envelope>(pool, "dict(seed=1, topP=0.5)"),
            outcome::<Step>(pool, "dict(type='Stop', topK=3, stopWord='a')"),
            outcome::<Step>(pool, "dict(type='Stop', StopWord=7)"),
            outcome::<Step>(pool, "dict(type='Call', HTTPUrl='a')"),
            outcome::<Step>(
                pool,
                "dict(type='Batch', names={}, all=[dict(prompt='')] * 99 + [dict(prompt='', stopWord='')])"
            ),
            outcome::<Traced>(pool, "dict(prompt='a', traceID=1)"),
            outcome::<Traced>(pool, "{'prompt': 'a', 'stop-word': 'b'}"),
            outcome::<Prompt>(pool, "dict(prompt='a', STOP_WORD='b')"),
        ]),
        "odd_offset" => {
            fn send(pool: &Pool, time: impl Serialize) -> Value {
                let shown = pool.function("value_subjects:shown").arg(time).call::<Value>();
                shown.unwrap_or_else(|error| error.to_string().into())
            }
            let zoned = |year, zone| send(pool, jiff::civil::date(year, 1, 2).in_tz(zone).unwrap());
            let old = NaiveDate::from_ymd_opt(1900, 1, 2).unwrap().and_hms_opt(0, 0, 0).unwrap();
            json!([
                zoned(1800, "Asia/Tokyo"),
                zoned(1910, "Europe/Moscow"),
                zoned(1971, "Africa/Monrovia"),
                send(pool, old.and_local_timezone(FixedOffset::east_opt(20).unwrap()).unwrap()),
                send(pool, old.and_utc()),
                zoned(1900, "UTC"),
                zoned(1950, "Asia/Tokyo"),
            ])
        }
        "enum_keys" => {
            #[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
            enum Key {
                User,
            }
            let twice = pool.function("builtins:dict").keyword("user", 1).keyword("USER", 2);
            json!(twice.call::<BTreeMap<Key, i64>>().unwrap_err().to_string())
        }
        "byte_streams" => {
            let content = Vec::from_iter((0..300_000).map(|i| (i % 251) as u8));
            let chunks = libflow::from_reader(Cursor::new(content));
            json!([subject("digest").stream_arg(chunks).call::<Value>()?])
        }
        "bad_item" => {
            let mut items = Vec::from_iter(subject("opaque_second").publisher().iter::<Value>());
            let failure = items.pop().unwrap().unwrap_err().to_string();
            json!([items.into_iter().collect::<Result<Vec<_>>>()?, failure])
        }
        "simple_values" => {
            json!([(22, 1), (22, 0), (23, 0), (23, 1)].map(|(number, is_in_list)| {
                let factory = libflow::native(std::env::var("RAW").unwrap(), "simple_value");
                // SAFETY: simple_value takes two int64_t.
                let items = unsafe { factory.arg(number).arg(is_in_list).publisher() };
                let first = items.iter::<Value>().next().unwrap();
                first.map_or_else(|error| error.to_string(), |item| format!("no error, but {item}"))
            }))
        }
        "ignored_object" => json!(subject("with_opaque_extra").call::<Token>()?.token_id),
        "bad_argument" => {
            fn send(pool: &Pool, value: impl Serialize) -> String {
                let call = pool.function("builtins:repr").arg(0);
                call.arg(BTreeMap::from([("a", [value])])).call::<()>().unwrap_err().to_string()
            }
            json!([
                send(pool, Secret { _key: 1 }),
                send(pool, Tensor { shape: vec![2], data: vec![1] })
            ])
        }
        "null_item" => pool
            .function("subjects:caught")
            .stream_arg(libflow::from_iter([Some(1), None]))
            .call()?,
        _ => unreachable!("no such scenario"),
    })
}
