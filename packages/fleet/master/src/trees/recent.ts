/** Sets a key, and makes room by dropping those that were set longest ago. */
export function keepRecent<T>(memory: Map<string, T>, most: number, key: string, value: T): T {
  memory.delete(key);
  // Many at once, since finding the first key passes over all that were deleted before it.
  if (memory.size >= most) for (const old of [...memory.keys()].slice(0, Math.ceil(most / 16))) memory.delete(old);
  memory.set(key, value);
  return value;
}
