import { UserError } from '@saltern/values';

/** The formats are those of "Storing Sparse Files" in GNU tar's manual. */
export interface SparseMap {
  readonly size: number;
  /** The offset and the length of each stretch that is no hole, one after the other. */
  readonly numbers: readonly number[];
}

const BLOCK_BYTES = 512;
const MOST_NUMBERS = 2_000_000;
const LARGEST_PAX_BYTES = 4 * 1024 * 1024;

class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = Buffer.alloc(0);

  constructor(input: AsyncIterable<Uint8Array>) {
    this.#chunks = input[Symbol.asyncIterator]();
  }

  /** Fewer bytes only at the end of the input. */
  async *pass(length: number): AsyncGenerator<Uint8Array> {
    for (let left = length; left > 0; ) {
      if (this.#rest.length === 0) {
        const next = await this.#chunks.next();
        if (next.done) return;
        this.#rest = next.value;
      }
      const part = this.#rest.subarray(0, left);
      this.#rest = this.#rest.subarray(part.length);
      left -= part.length;
      yield part;
    }
  }

  async read(length: number): Promise<Buffer> {
    const parts: Uint8Array[] = [];
    for await (const part of this.pass(length)) parts.push(part);
    return Buffer.concat(parts);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

/** Twelve bytes in octal or, after a first bit that is set, in binary. */
function numberAt(block: Buffer, at: number): number {
  if ((block[at] ?? 0) >= 0x80) return Number(block.readBigUInt64BE(at + 4));
  return Number.parseInt(block.toString('latin1', at, at + 12), 8);
}

const numbersAt = (block: Buffer, at: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => numberAt(block, at + 12 * index)).filter((one) => !Number.isNaN(one));

const damaged = (): UserError => new UserError('the map of a sparse file is damaged');

async function oldMap(header: Buffer, reader: ByteReader): Promise<SparseMap> {
  const numbers = numbersAt(header, 386, 8);
  for (let continues = header[482]; continues; ) {
    const block = await reader.read(BLOCK_BYTES);
    if (block.length < BLOCK_BYTES || numbers.length > MOST_NUMBERS) throw damaged();
    numbers.push(...numbersAt(block, 0, 42));
    continues = block[504];
  }
  return { size: numberAt(header, 483), numbers };
}

/** A tar stream without the further header blocks of GNU's sparse files, which the library takes for data. */
export async function* withoutSparseHeaders(
  input: AsyncIterable<Uint8Array>,
  onMap: (map: SparseMap) => void,
): AsyncGenerator<Uint8Array> {
  const reader = new ByteReader(input);
  try {
    for (let paxSize: string | undefined; ; ) {
      const header = await reader.read(BLOCK_BYTES);
      const type = header.toString('latin1', 156, 157);
      if (type === 'S' && header.length === BLOCK_BYTES) onMap(await oldMap(header, reader));
      if (header.length > 0) yield header;
      if (header.length < BLOCK_BYTES) return;
      const isPrefix = 'xgLK'.includes(type);
      const size = type === '5' ? 0 : (!isPrefix && Number(paxSize)) || numberAt(header, 124) || 0;
      const length = Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
      if (!isPrefix) paxSize = undefined;
      if (type === 'x' && size <= LARGEST_PAX_BYTES) {
        const records = await reader.read(length);
        paxSize = /^\d+ size=(\d+)$/m.exec(records.toString('latin1'))?.[1];
        yield records;
      } else yield* reader.pass(length);
    }
  } finally {
    await reader.close();
  }
}

/** In the pax format 1.0, the data begins with lines of numbers: how many stretches there are, and then the map. */
async function leadingNumbers(reader: ByteReader): Promise<number[]> {
  const numbers: number[] = [];
  for (let open = ''; numbers.length <= 2 * (numbers[0] ?? 0); ) {
    const block = await reader.read(BLOCK_BYTES);
    if (block.length < BLOCK_BYTES || numbers.length > MOST_NUMBERS || open.length > BLOCK_BYTES) throw damaged();
    const lines = (open + block.toString('latin1')).split('\n');
    open = lines.pop() as string;
    numbers.push(...lines.map(Number));
  }
  return numbers.slice(1);
}

/** A sparse file's stretches, and between them the lengths of its holes. */
export async function* withHoles(
  packed: AsyncIterable<Uint8Array>,
  { size, numbers: known }: Pick<SparseMap, 'size'> & Partial<SparseMap>,
): AsyncGenerator<Uint8Array | number> {
  const reader = new ByteReader(packed);
  const numbers = [...(known ?? (await leadingNumbers(reader))), size, 0];
  for (let [at, end] = [0, 0]; at < numbers.length; at += 2) {
    const [offset = Number.NaN, length = Number.NaN] = numbers.slice(at, at + 2);
    if (!(offset >= end && length >= 0 && offset + length <= size)) throw damaged();
    yield offset - end;
    end = offset;
    for await (const part of reader.pass(length)) {
      end += part.length;
      yield part;
    }
    if (end !== offset + length) throw damaged();
  }
  if ((await reader.read(1)).length > 0) throw damaged();
}
