//! `LIBRARY_PATH=<prefix>/lib LD_LIBRARY_PATH=<prefix>/lib cargo run`

use flow::Value::{Bytes, Float, Int, Text};
use flow::{Outcome, Publisher};
use futures::channel::mpsc;
use futures::executor::block_on;
use futures::future::join;
use futures::{Stream, StreamExt, stream};
use std::thread;
use std::time::Duration;

type Demo = Result<(), String>;

fn main() -> Demo {
    block_on(consume())?;
    block_on(produce())?;
    backpressure()?;
    block_on(cancel())?;
    block_on(fail())?;
    assert!(
        flow::wait_idle(Duration::from_secs(30)),
        "a stream is still open"
    );
    Ok(())
}

async fn consume() -> Demo {
    show("consume", Publisher::range(1, 3).read(0)?).await;
    Ok(())
}

async fn produce() -> Demo {
    let values = [
        Int(42),
        Float(2.5),
        Text("héllo".into()),
        Bytes(b"bytes".into()),
        Text("unwanted".into()),
    ];
    let (publisher, feed) = Publisher::from_stream("values", stream::iter(values).map(Ok))?;
    join(feed, show("produce", publisher.take(4).read(0)?)).await;
    Ok(())
}

fn backpressure() -> Demo {
    let mut produced = 0;
    let endless = stream::repeat(Ok(Int(0))).inspect(|_| produced += 1);
    let (publisher, feed) = Publisher::from_stream("endless", endless)?;
    let slow = publisher
        .read(4)?
        .inspect(|_| thread::sleep(Duration::from_millis(1)));
    let consumed = thread::scope(|scope| {
        scope.spawn(|| block_on(feed));
        block_on(slow.take(20).count())
    });
    println!("backpressure: consumed {consumed}, produced {produced}");
    Ok(())
}

async fn cancel() -> Demo {
    let (sender, stalled) = mpsc::unbounded();
    let (publisher, feed) = Publisher::from_stream("stalled", stalled)?;
    sender.unbounded_send(Ok(Int(1))).unwrap();
    // Taking one item drops the reader, while the source waits for a second.
    join(feed, show("cancel", publisher.read(0)?.take(1))).await;
    let dropped = sender.is_closed();
    println!(
        "source: {}",
        if dropped {
            "cleaned up"
        } else {
            "is still waiting"
        }
    );
    Ok(())
}

async fn fail() -> Demo {
    let failing = stream::iter([Ok(Int(1)), Ok(Int(2)), Err("the disk is full".into())]);
    let (publisher, feed) = Publisher::from_stream("failing", failing)?;
    join(feed, show("error", publisher.read(0)?)).await;
    Ok(())
}

async fn show(label: &str, stream: impl Stream<Item = Outcome>) {
    let words = stream.map(|outcome| match outcome {
        Ok(Int(integer)) => integer.to_string(),
        Ok(Float(real)) => real.to_string(),
        Ok(Text(text)) => text,
        Ok(Bytes(bytes)) => bytes.escape_ascii().to_string(),
        Err(message) => format!("({message})"),
    });
    println!("{label}: {}", words.collect::<Vec<_>>().await.join(" "));
}
