/** The promise's value, or undefined if `ms` pass first. */
export function within<T>(promise: Promise<T>, ms: number): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.max(ms, 0), undefined);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
