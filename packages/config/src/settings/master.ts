import * as z from 'zod';
import { accessSettings } from './access.ts';
import { apiSettings } from './api.ts';
import { clusterSettings } from './cluster.ts';
import { gatewaySettings } from './gateway.ts';
import { gitSettings } from './git.ts';
import { kind } from './kinds.ts';
import { outputSettings } from './output.ts';
import { processSettings } from './process.ts';
import { pythonSettings } from './python.ts';
import { reactorSettings } from './reactor.ts';
import { renderSettings } from './rendering.ts';
import { masterScheduleSettings } from './schedule.ts';
import { treeSettings } from './trees.ts';

export const masterSchema = z.object({
  ...processSettings('master'),
  interface: kind.text.default('0.0.0.0').describe('The address to listen on.'),
  auto_accept: kind.flag.default(false).describe('Accept the key of any new minion. For closed networks only.'),
  max_pending_keys: kind.count.default(10_000).describe('Further new minions are turned away until keys are accepted.'),
  worker_threads: kind.count
    .min(1, 'must be at least 1')
    .default(5)
    .describe('The most processes that render pillar. They are started as the load calls for.'),
  timeout: kind.seconds.default(5).describe('How long `salt` waits for a minion to take a job.'),
  gather_job_timeout: kind.seconds
    .default(10)
    .describe('How long a minion with a job may be away before it counts as silent.'),
  keep_jobs_seconds: kind.seconds.default(86_400).describe('How long finished jobs are kept; 0 keeps them for ever.'),
  batch_safe_limit: kind.count.default(0).describe('A job for this many minions or more runs in batches; 0 is never.'),
  batch_safe_size: kind.text.default('8').describe('The batch size that `batch_safe_limit` uses.'),
  cli_summary: kind.flag.default(false).describe('`salt` always prints its summary.'),
  show_jid: kind.flag.default(false).describe("`salt` always prints the job's id."),
  ...accessSettings,
  ...apiSettings,
  ...reactorSettings,
  ...masterScheduleSettings,
  ...clusterSettings,
  ...gatewaySettings,
  ...pythonSettings,
  ...gitSettings,
  ...treeSettings,
  ...renderSettings,
  ...outputSettings,
});

export type MasterSettings = z.output<typeof masterSchema> & {
  /** The folder that `-c` names. */
  readonly config_dir: string;
};
