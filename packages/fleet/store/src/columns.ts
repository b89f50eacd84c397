/** PostgreSQL refuses a NUL in text, and libsql cuts the text there. This escape keeps the order of any two texts. */
const [NUL, ESCAPE] = ['\0', '\x01'];
const [STORED_NUL, STORED_ESCAPE] = [`${ESCAPE}\x01`, `${ESCAPE}\x02`];

const ORDINARY = /^[ -~]*$/;

const storedText = (text: string): string =>
  ORDINARY.test(text) ? text : text.toWellFormed().replaceAll(ESCAPE, STORED_ESCAPE).replaceAll(NUL, STORED_NUL);

export const restoredText = (text: string): string =>
  text.includes(ESCAPE) ? text.replaceAll(STORED_NUL, NUL).replaceAll(STORED_ESCAPE, ESCAPE) : text;

/** The kinds of value that both databases hold alike. libsql aborts the process on any other. */
export function bindable(parameter: unknown): string | number | Buffer | null {
  if (parameter === null || typeof parameter === 'number') return parameter;
  if (typeof parameter === 'string') return storedText(parameter);
  if (parameter instanceof Uint8Array) return Buffer.from(parameter.buffer, parameter.byteOffset, parameter.length);
  throw new TypeError(`A ${typeof parameter} cannot be a parameter of a query`);
}
