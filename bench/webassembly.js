// The page's side of webassembly.py. Each function loads a model, and returns the job to time.

/** The job is the first call, from strings to result objects, so the word cache and the compiler start cold. */
export async function prepareReelsense(texts) {
  const { load } = await import("./node_modules/reelsense/dist/index.js");
  const model = await load();
  return () => model.predict(texts);
}

/** Starts warm, from tensors of token ids that are sorted by length. */
export async function prepareDistilbert(idLists, file, batchSize) {
  const ort = await import("./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(file);
  const sortedLists = idLists.toSorted((a, b) => a.length - b.length);
  const createFeeds = (batch) => {
    const shape = [batch.length, batch.at(-1).length];
    const ids = batch.flatMap((list) => Array.from({ length: shape[1] }, (_, index) => list[index] ?? 0));
    return {
      input_ids: new ort.Tensor("int64", BigInt64Array.from(ids, BigInt), shape),
      attention_mask: new ort.Tensor("int64", BigInt64Array.from(ids, (id) => BigInt(id !== 0)), shape),
    };
  };
  await session.run(createFeeds(sortedLists.slice(0, 2)));
  const batches = [];
  for (let index = 0; index < sortedLists.length; index += batchSize) {
    batches.push(createFeeds(sortedLists.slice(index, index + batchSize)));
  }
  return async () => {
    for (const feeds of batches) {
      await session.run(feeds);
    }
  };
}
