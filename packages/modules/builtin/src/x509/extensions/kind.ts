import type { KeyObject } from 'node:crypto';
import type { Extension, Name } from '@peculiar/asn1-x509';
import type { LooseRecord, Mapping, Value } from '@saltern/values';

/** What an extension may take from the certificate of whoever signs. */
export interface Signer {
  readonly key: KeyObject;
  readonly issuer: Name;
  readonly serial: bigint;
  readonly extensions: readonly Extension[];
}

export interface Parties {
  readonly key?: KeyObject;
  readonly signer?: Signer;
}

export interface ExtensionKind {
  readonly oid: string;
  /** What Salt calls it in changes, where that is not the argument's name. */
  readonly shownAs?: string;
  /** The names of the argument in Salt's first `x509` module. */
  readonly olderNames?: readonly string[];
  /** A value of the library's. */
  build(value: Value[] | Mapping, parties: Parties): unknown;
  describe(der: Buffer): LooseRecord;
}
