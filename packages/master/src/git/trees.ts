import type { Logger, MasterSettings } from '@saltern/config';
import type { Value } from '@saltern/data';
import type { Store } from '@saltern/store';

export class Trees {
  constructor(readonly parts: { settings: MasterSettings; log: Logger; store: Store }) {}

  /** The commits now in service, which a job keeps. */
  pin(): Value | undefined {
    return undefined;
  }
}
