import { DeltaBases } from '@saltern/codecs';
import type { Kysely } from 'kysely';
import { type Cipher, tagOf } from './cipher.ts';
import { type BaseName, compressed, isWorthCompressing, opened, padded } from './compression.ts';
import type { Tables, TargetRow } from './schema.ts';

// A job's first return of each kind is stored compressed, and the others as their differences from it. Which one that
// is stands only inside the encryption.

type Return = Pick<TargetRow, 'jid' | 'minion'> & { readonly result?: Uint8Array };

/** Of all jobs together. The job that has gone longest without a return begins anew. */
const MOST_BASE_BYTES = 48 * 2 ** 20;

/** Nothing unless the row is there, and is the very one that was named. */
async function baseRow(db: Kysely<Tables>, jid: string, [minion, tag]: BaseName) {
  const target = db.selectFrom('targets').select(['jid', 'minion', 'result']).where('jid', '=', jid);
  const row = await target.where('minion', '=', minion).executeTakeFirst();
  return row?.result && Buffer.compare(tagOf(row.result), tag) === 0 ? row : undefined;
}

export class ReturnWriter {
  private readonly byJob = new Map<string, DeltaBases<BaseName>>();

  constructor(private readonly cipher: Cipher) {}

  /** For a return that has no others beside it. */
  alone<Row extends Return>(row: Row): Row {
    return row.result ? this.cipher.encrypt('targets', { ...row, result: compressed(row.result) }) : row;
  }

  /** Within the transaction that writes them all, which has seen each base: a rollback or a repair may have taken one. */
  async together<Row extends Return>(db: Kysely<Tables>, rows: Iterable<Row>): Promise<Row[]> {
    const seen = new Set<BaseName>();
    const stored: Row[] = [];
    for (const row of rows) {
      const isLarge = row.result !== undefined && isWorthCompressing(row.result);
      stored.push(isLarge ? await this.beside(db, row, seen) : this.alone(row));
    }
    return stored;
  }

  forget(jid: string): void {
    this.byJob.delete(jid);
  }

  private async beside<Row extends Return>(db: Kysely<Tables>, row: Row, seen: Set<BaseName>): Promise<Row> {
    const [bases, clear] = [this.basesOf(row.jid), row.result as Uint8Array];
    for (let found = bases.deltaTo(clear); found; found = bases.deltaTo(clear)) {
      const { name, delta } = found;
      if (seen.has(name) || (await baseRow(db, row.jid, name))) {
        seen.add(name);
        return this.cipher.encrypt('targets', { ...row, result: padded(delta, name) });
      }
      bases.delete(name);
    }
    const first = this.alone(row);
    const name: BaseName = [row.minion, Uint8Array.from(tagOf(first.result as Uint8Array))];
    bases.add(name, clear);
    seen.add(name);
    this.keepWithinLimit();
    return first;
  }

  private basesOf(jid: string): DeltaBases<BaseName> {
    const bases = this.byJob.get(jid) ?? new DeltaBases();
    this.byJob.delete(jid);
    this.byJob.set(jid, bases);
    return bases;
  }

  private keepWithinLimit(): void {
    let bytes = 0;
    for (const [jid, bases] of [...this.byJob].reverse()) {
      bytes += bases.bytes;
      if (bytes > MOST_BASE_BYTES) this.forget(jid);
    }
  }
}

/** Reads returns of one job. One that is damaged, or whose base is, is null. */
export class ReturnReader {
  private readonly bases = new Map<string, Uint8Array | null>();
  private baseBytes = 0;

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly cipher: Cipher,
  ) {}

  async read(row: Pick<TargetRow, 'jid' | 'minion' | 'result'>): Promise<Uint8Array | null> {
    const stored = this.cipher.decryptIfWhole('targets', row)?.result;
    if (!stored) return null;
    const { needs, expanded } = opened(stored);
    if (!needs) return expanded();
    const base = await this.baseOf(row.jid, needs);
    return base && expanded(base);
  }

  private async baseOf(jid: string, name: BaseName): Promise<Uint8Array | null> {
    const key = Buffer.from(name[1]).toString('hex');
    let base = this.bases.get(key);
    if (base !== undefined) return base;
    const row = await baseRow(this.db, jid, name);
    base = row ? await this.read(row) : null;
    if (this.baseBytes > MOST_BASE_BYTES) this.bases.clear();
    this.baseBytes = (this.bases.size && this.baseBytes) + (base?.length ?? 0);
    this.bases.set(key, base);
    return base;
  }
}
