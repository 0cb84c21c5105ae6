// A client for contenders/clients.py. With an address, it uses gRPC.
import { createInterface } from "node:readline";
import grpc from "@grpc/grpc-js";
import { startPython } from "libflow";

async function throughLibflow() {
  const python = await startPython();
  return (count) => python.publisher("measure:numbers", [count]);
}

function throughGrpc(address) {
  const client = new grpc.Client(address, grpc.credentials.createInsecure());
  const encode = (count) => Buffer.from(BigInt64Array.of(BigInt(count)).buffer);
  const decode = (message) => message.readInt32LE();
  return (count) => client.makeServerStreamRequest("/bench/ints", encode, decode, count);
}

const numbers = process.argv[2] ? throughGrpc(process.argv[2]) : await throughLibflow();
for await (const line of createInterface(process.stdin)) {
  let [count, checksum] = [0, 0];
  for await (const number of numbers(Number(line))) {
    count++;
    checksum ^= number;
  }
  console.log(`${count} ${checksum}`);
}
