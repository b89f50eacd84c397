import { closeSync, openSync, readSync } from 'node:fs';
import { UserError } from '@saltern/values';

/** As `process.arch` names them. */
export type Architecture = 'x64' | 'arm64';

export interface Binary {
  readonly architecture: Architecture;
  /** The shared libraries that it is linked to. */
  readonly needs: readonly string[];
  /** Where it looks for them before the system's folders. */
  readonly searchPath: readonly string[];
}

const LITTLE_ENDIAN_ELF_64 = '\x7fELF\x02\x01';
const MACHINES: Record<number, Architecture> = { 62: 'x64', 183: 'arm64' };
const SEGMENT = { bytes: 56, loaded: 1, dynamic: 2 };
const ENTRY = { bytes: 16, needed: 1, strings: 5, rpath: 15, runpath: 29 };
const LONGEST_TEXT_BYTES = 4096;

const numberAt = (bytes: Buffer, offset: number): number => Number(bytes.readBigUInt64LE(offset));

const rowsOf = (table: Buffer, rowBytes: number): Buffer[] =>
  Array.from({ length: Math.floor(table.length / rowBytes) }, (_, row) => table.subarray(row * rowBytes));

function describe(path: string, read: (offset: number, length: number) => Buffer): Binary {
  const header = read(0, 64);
  const architecture = MACHINES[header.readUInt16LE(18)];
  if (header.toString('latin1', 0, 6) !== LITTLE_ENDIAN_ELF_64 || !architecture)
    throw new UserError(`${path} is not a Linux binary for x64 or arm64`);
  const segments = rowsOf(read(numberAt(header, 32), header.readUInt16LE(56) * SEGMENT.bytes), SEGMENT.bytes).map(
    (row) => ({
      type: row.readUInt32LE(),
      offset: numberAt(row, 8),
      address: numberAt(row, 16),
      bytes: numberAt(row, 32),
    }),
  );
  const dynamic = segments.find(({ type }) => type === SEGMENT.dynamic);
  const entries = dynamic ? rowsOf(read(dynamic.offset, dynamic.bytes), ENTRY.bytes) : [];
  const valuesOf = (tag: number): number[] =>
    entries.filter((row) => numberAt(row, 0) === tag).map((row) => numberAt(row, 8));
  const [strings = 0] = valuesOf(ENTRY.strings);
  const holder = segments.findLast(({ type, address }) => type === SEGMENT.loaded && address <= strings);
  const start = holder ? strings - holder.address + holder.offset : 0;
  const textsOf = (tag: number): string[] =>
    valuesOf(tag).map(
      (at) =>
        read(start + at, LONGEST_TEXT_BYTES)
          .toString()
          .split('\0', 1)[0] as string,
    );
  const searchPath = [...textsOf(ENTRY.runpath), ...textsOf(ENTRY.rpath)].flatMap((text) => text.split(':'));
  return { architecture, needs: textsOf(ENTRY.needed), searchPath };
}

/** Unlike `ldd`, this runs nothing, and so reads another architecture's binaries too. */
export function readBinary(path: string): Binary {
  const descriptor = openSync(path, 'r');
  try {
    return describe(path, (offset, length) => {
      const bytes = Buffer.alloc(length);
      readSync(descriptor, bytes, 0, length, offset);
      return bytes;
    });
  } finally {
    closeSync(descriptor);
  }
}
