/** Sets a key, and makes room by dropping the one that was set longest ago. */
export function keepRecent<T>(memory: Map<string, T>, most: number, key: string, value: T): T {
  memory.delete(key);
  if (memory.size >= most) memory.delete(memory.keys().next().value as string);
  memory.set(key, value);
  return value;
}
