"""The Flink example's job in PyFlink. Arguments: GENERATOR COUNT FOLDER."""

import pkgutil
import sys

from pyflink.common import Encoder, Types, WatermarkStrategy
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSink, RollingPolicy
from pyflink.datastream.connectors.number_seq import NumberSequenceSource

generator, count, folder = sys.argv[1:]
files = FileSink.for_row_format(folder, Encoder.simple_string_encoder())
flink = StreamExecutionEnvironment.get_execution_environment()
flink.enable_checkpointing(1000)
source = NumberSequenceSource(1, int(count))
numbers = flink.from_source(source, WatermarkStrategy.no_watermarks(), "numbers", Types.LONG())
lines = numbers.flat_map(pkgutil.resolve_name(generator), Types.STRING()).rebalance()
lines.sink_to(files.with_rolling_policy(RollingPolicy.on_checkpoint_rolling_policy()).build())
flink.execute(generator)
