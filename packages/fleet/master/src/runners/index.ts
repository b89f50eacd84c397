import type { MasterSettings } from '@saltern/config';
import { Registry, syncedElsewhere, tableSource } from '@saltern/registry';
import { aboutRunners } from './about.ts';
import { auditRunners } from './audit.ts';
import { automationRunners } from './automation.ts';
import { batchRunners } from './batch.ts';
import type { RunnerDefinition } from './define.ts';
import { driftRunners } from './drift.ts';
import { errorRunners } from './error.ts';
import { fileserverRunners } from './fileserver.ts';
import { fleetViewRunners } from './fleet-views.ts';
import { jobRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { masterKeyRunners } from './master-keys.ts';
import { minionDataRunners } from './minion-data.ts';
import { operatingRunners } from './operating.ts';
import { orchestrationRunners } from './orchestration.ts';
import { overviewRunners } from './overview.ts';
import { ownRunner } from './own.ts';
import { planRunners } from './plans.ts';
import { secretRunners } from './secrets.ts';
import { surveyRunners } from './survey.ts';
import { tokenRunners } from './tokens.ts';
import { treeRunners } from './trees.ts';

export const RUNNERS: ReadonlyMap<string, RunnerDefinition> = new Map(
  Object.entries({
    ...auditRunners,
    ...batchRunners,
    ...planRunners,
    ...jobRunners,
    ...manageRunners,
    ...masterKeyRunners,
    ...minionDataRunners,
    ...treeRunners,
    ...fileserverRunners,
    ...automationRunners,
    ...orchestrationRunners,
    ...overviewRunners,
    ...operatingRunners(() => RUNNERS.keys()),
    ...fleetViewRunners,
    ...surveyRunners,
    ...driftRunners,
    ...errorRunners,
    ...secretRunners,
    ...tokenRunners,
    ...aboutRunners(() => RUNNERS),
  }),
);

export const runnersOf = (settings: MasterSettings): Registry<RunnerDefinition> =>
  new Registry(
    'runners',
    { ours: tableSource(RUNNERS), tree: syncedElsewhere(settings, 'runners', ownRunner) },
    settings,
  );
