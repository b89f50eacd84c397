import type { RenderSettings } from '@saltern/config';
import type { Findings } from './findings.ts';
import type { KnownGrains } from './grains.ts';
import type { KnownModules } from './known-modules.ts';
import type { Lender } from './lender.ts';
import type { Memo } from './memo.ts';

/** Awaited between the steps of a check, with what else there is to wait for. It may throw to end the check. */
export type GiveWay = (waited?: Promise<unknown>) => Promise<void>;

/** What every part of the check is handed. */
export interface Tools {
  readonly findings: Findings;
  readonly knownModules: KnownModules;
  readonly grains: KnownGrains;
  readonly lender: Lender;
  readonly memo: Memo;
  readonly settings: RenderSettings;
  /** Without one, the settings are only the defaults. */
  readonly hasConfig: boolean;
}
