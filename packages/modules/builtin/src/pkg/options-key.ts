/** A text that is equal for options that say the same. With `shape`, only those that it has count. */
export const optionsKey = (options: object, shape: object = options): string =>
  JSON.stringify(
    Object.entries(options).filter(([name, value]) => name in shape && value !== undefined),
    (_name, value) => (value instanceof Map ? [...value] : typeof value === 'bigint' ? String(value) : value),
  );
