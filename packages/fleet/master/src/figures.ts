import { fields } from '@saltern/bus';
import type { Figure } from '@saltern/client';
import { type LooseRecord, mapping, messageOf } from '@saltern/values';
import type { Handlers } from './local-exchange.ts';
import type { Parts } from './parts.ts';
import { giveWay } from './turns.ts';

/** Each metric's line of help, by its name after `saltern_`. */
export const METRICS = {
  minions_connected: 'Minions whose daemon is connected to any master.',
  masters: 'Masters of the cluster that are running.',
  keys: "Minions' keys in the cluster, by status.",
  jobs_active: 'Jobs under way that this master drives, by status.',
  job_targets: 'Minions for which those jobs still wait, by condition.',
  jobs_total: 'Jobs that were started on this master.',
  returns_total: 'Returns that this master has taken.',
  returns_failed_total: 'Those of them that failed.',
  pillar_renders_waiting: 'Renders of pillar and top files that wait for a worker.',
  pillar_renders_total: 'Renders that have ended.',
  pillar_render_seconds_total: 'The time that those took, with their wait.',
  master_resident_memory_bytes: "The master's memory.",
  master_cpu_seconds_total: "The master's processor time.",
  master_uptime_seconds: 'The time since the master started.',
  minions_drifted: 'Minions that have drifted, of those on which the user may run something.',
  minions_drift_unknown: 'Minions that cannot report drift, of those on which the user may run something.',
  minions_failed: 'Minions whose last state run failed, of those on which the user may run something.',
  minion_highstate_age_seconds: 'The time since the last highstate began, by minion.',
};

const figure = (name: keyof typeof METRICS, value: number, labels: LooseRecord = {}): Figure => ({
  name: `saltern_${name}`,
  help: METRICS[name],
  type: name.endsWith('_total') ? 'counter' : 'gauge',
  labels: mapping(labels),
  value,
});

function counted<Name extends string>(names: readonly Name[], found: Iterable<string>): [Name, number][] {
  const counts = new Map<string, number>();
  for (const name of found) counts.set(name, (counts.get(name) ?? 0) + 1);
  return names.map((name) => [name, counts.get(name) ?? 0]);
}

function figuresOf({
  keys,
  presence,
  jobs,
  pool,
  cluster,
}: Parts<'cluster' | 'jobs' | 'keys' | 'pool' | 'presence'>): Figure[] {
  const keyStatuses = keys.entries().map(({ status }) => status);
  const rollouts = jobs.drivers().map(({ rollout }) => rollout);
  const jobStatuses = rollouts.map(({ status }) => status);
  const conditions = rollouts.flatMap((rollout) => [...rollout.allTargets()].map(({ condition }) => condition));
  const renders = pool.figures();
  const cpu = process.cpuUsage();
  return [
    figure('minions_connected', presence.count()),
    figure('masters', cluster.masters().length),
    ...counted(['accepted', 'pending', 'rejected', 'denied'], keyStatuses).map(([status, count]) =>
      figure('keys', count, { status }),
    ),
    ...counted(['running', 'paused', 'stopping'], jobStatuses).map(([status, count]) =>
      figure('jobs_active', count, { status }),
    ),
    ...counted(['waiting', 'parked', 'offered', 'running', 'silent'], conditions).map(([condition, count]) =>
      figure('job_targets', count, { condition }),
    ),
    figure('jobs_total', jobs.totals.started),
    figure('returns_total', jobs.totals.returned),
    figure('returns_failed_total', jobs.totals.failed),
    figure('pillar_renders_waiting', renders.waiting),
    figure('pillar_renders_total', renders.done),
    figure('pillar_render_seconds_total', renders.seconds),
    figure('master_resident_memory_bytes', process.memoryUsage.rss()),
    figure('master_cpu_seconds_total', (cpu.user + cpu.system) / 1e6),
    figure('master_uptime_seconds', process.uptime()),
  ];
}

async function stateFigures(
  minions: readonly string[],
  parts: Parts<'records' | 'settings' | 'store'>,
): Promise<Figure[]> {
  const { conditionOf } = await import('./overview/condition.ts');
  const { drifted, unable, failed, highstateAges } = await conditionOf(minions, parts);
  return [
    figure('minions_drifted', drifted),
    figure('minions_drift_unknown', unable),
    figure('minions_failed', failed),
    ...highstateAges.map(({ minion, seconds }) => figure('minion_highstate_age_seconds', seconds, { minion })),
  ];
}

export const FIGURE_HANDLERS: Handlers<'figures'> = {
  figures: {
    openTo: 'users',
    schema: fields({}),
    async handle(_asked, { parts, principal, answer }) {
      for (const each of figuresOf(parts)) answer.send(each);
      const all = parts.keys.acceptedMinions();
      const minions = principal.kind === 'user' ? principal.rights.reachable(all) : all;
      // The others are needed most while the store is away.
      const ofStates = await stateFigures(minions, parts).catch((error) => {
        parts.log.warn(`The figures of drift and state runs are left out: ${messageOf(error)}`);
        return [];
      });
      for (const each of ofStates) {
        await giveWay();
        answer.send(each);
      }
    },
  },
};
