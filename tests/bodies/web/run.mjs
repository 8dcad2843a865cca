// node run.mjs FOLDER...: runs each folder's model.onnx on inputs.json, and writes outputs.json.
import { readFileSync, writeFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

const ARRAYS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float16: globalThis.Float16Array ?? Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

function decode({ type, dims, data }) {
  const bytes = new Uint8Array(Buffer.from(data, "base64"));
  return new ort.Tensor(type, new ARRAYS[type](bytes.buffer), dims);
}

function encode({ type, dims, data }) {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return { type, dims, data: bytes.toString("base64") };
}

async function run(folder) {
  const inputs = Object.entries(JSON.parse(readFileSync(`${folder}/inputs.json`)));
  const model = readFileSync(`${folder}/model.onnx`);
  const session = await ort.InferenceSession.create(model, { logSeverityLevel: 4 });
  try {
    const results = await session.run(Object.fromEntries(inputs.map(([k, x]) => [k, decode(x)])));
    return session.outputNames.map((name) => encode(results[name]));
  } finally {
    await session.release();
  }
}

ort.env.wasm.numThreads = 1;
for (const folder of process.argv.slice(2)) {
  const outputs = await run(folder).catch((error) => String(error));
  writeFileSync(`${folder}/outputs.json`, JSON.stringify(outputs));
}
