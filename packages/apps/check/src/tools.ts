import type { RenderSettings } from '@saltern/config';
import type { Findings } from './findings.ts';
import type { KnownGrains } from './grains.ts';
import type { KnownModules } from './known-modules.ts';
import type { Lender } from './lender.ts';

/** What every part of the check is handed. */
export interface Tools {
  readonly findings: Findings;
  readonly knownModules: KnownModules;
  readonly grains: KnownGrains;
  readonly lender: Lender;
  readonly settings: RenderSettings;
}
