import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import { UserError } from '@saltern/values';
import { REPAIR_HINT } from './damage.ts';
import { ENCRYPTED, type EncryptedTable, type KeyedRow } from './encrypted-columns.ts';

/** The one byte that msgpack never begins with. */
const MARK = 0xc1;
const [SALT_BYTES, NONCE_BYTES, TAG_BYTES] = [16, 12, 16];
const NONCE_AT = 1 + SALT_BYTES;
const HEADER_BYTES = NONCE_AT + NONCE_BYTES;
const ALGORITHM = 'aes-256-gcm';
const MAX_KEPT_KEYS = 1000;

export const isEncrypted = (value: Uint8Array): boolean => value[0] === MARK;

/** No two encrypted values have the same. */
export const tagOf = (value: Uint8Array): Uint8Array => value.subarray(-TAG_BYTES);

class DamagedValueError extends UserError {}

/**
 * Encrypts the columns that `ENCRYPTED` names. Each process derives a key of its own from a random salt and counts its
 * nonces, so that masters sharing a store for years never use one twice.
 */
export class Cipher {
  /** Tells store keys apart, and gives nothing away. */
  readonly keyId: string;
  private readonly salt = randomBytes(SALT_BYTES);
  private readonly ownKey: KeyObject;
  private readonly keys = new Map<string, KeyObject>();
  private count = 0;

  constructor(
    private readonly storeKey: Uint8Array,
    private readonly onDamage: (error: DamagedValueError) => void = () => {},
  ) {
    this.keyId = createHmac('sha256', storeKey).update('saltern store key id').digest('hex');
    this.ownKey = this.keyFor(this.salt);
  }

  encrypt<Table extends EncryptedTable, Row extends KeyedRow<Table>>(table: Table, row: Row): Row {
    return this.changed(table, row, (value, place) => {
      const header = Buffer.alloc(HEADER_BYTES);
      header[0] = MARK;
      this.salt.copy(header, 1);
      header.writeUIntBE(this.count++, HEADER_BYTES - 6, 6);
      const cipher = createCipheriv(ALGORITHM, this.ownKey, header.subarray(NONCE_AT)).setAAD(place);
      return Buffer.concat([header, cipher.update(value), cipher.final(), cipher.getAuthTag()]);
    });
  }

  /** Throws a `DamagedValueError` for a value that is not as this key wrote it for this row. */
  decrypt<Table extends EncryptedTable, Row extends KeyedRow<Table>>(table: Table, row: Row): Row {
    return this.changed(table, row, (value, place) => {
      try {
        if (!isEncrypted(value) || value.length < HEADER_BYTES + TAG_BYTES) throw new Error('it is not encrypted');
        const key = this.keyFor(value.subarray(1, NONCE_AT));
        const decipher = createDecipheriv(ALGORITHM, key, value.subarray(NONCE_AT, HEADER_BYTES)).setAAD(place);
        const clear = decipher.setAuthTag(tagOf(value)).update(value.subarray(HEADER_BYTES, -TAG_BYTES));
        decipher.final();
        return clear;
      } catch (cause) {
        const message = `The store has a damaged value: ${place.toString().replaceAll('\0', ' ')}`;
        throw new DamagedValueError(message, { hint: REPAIR_HINT, cause });
      }
    });
  }

  /** For the job history, where one damaged row must not hide the others. */
  decryptIfWhole<Table extends EncryptedTable, Row extends KeyedRow<Table>>(table: Table, row: Row): Row | undefined {
    try {
      return this.decrypt(table, row);
    } catch (error) {
      this.onDamage(error as DamagedValueError);
      return undefined;
    }
  }

  private changed<Row extends object>(
    table: EncryptedTable,
    row: Row,
    change: (value: Uint8Array, place: Buffer) => Uint8Array,
  ): Row {
    const { key, columns } = ENCRYPTED[table];
    const copy = { ...row } as Record<string, unknown>;
    for (const column of columns) {
      const value = copy[column] as Uint8Array | null | undefined;
      if (value === null || value === undefined) continue;
      copy[column] = change(value, Buffer.from([`${table}.${column}`, ...key.map((name) => copy[name])].join('\0')));
    }
    return copy as Row;
  }

  private keyFor(salt: Uint8Array): KeyObject {
    const name = Buffer.from(salt).toString('latin1');
    let key = this.keys.get(name);
    if (!key) {
      if (this.keys.size >= MAX_KEPT_KEYS) this.keys.clear();
      key = createSecretKey(createHmac('sha256', this.storeKey).update('saltern store v1').update(salt).digest());
      this.keys.set(name, key);
    }
    return key;
  }
}
