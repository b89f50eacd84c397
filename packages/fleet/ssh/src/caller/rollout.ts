import { EventEmitter, on } from 'node:events';
import { isOver, type JobRequest, type JobUpdate, type TargetUpdate } from '@saltern/client';
import { type Call, nextJid } from '@saltern/jobs';
import { loadWithoutDaemon } from '@saltern/master';
import { mapping, str, timerMs, UserError } from '@saltern/values';
import type { RosterHost } from '../roster/host.ts';
import type { Hosts } from './hosts.ts';
import type { HostOutcome } from './outcome.ts';
import type { MasterCode } from './trees.ts';

type Plan = ReturnType<MasterCode['planOf']>;
type Machine = InstanceType<MasterCode['Rollout']>;
type RolloutEvent = Parameters<Machine['advance']>[0];
type Target = NonNullable<ReturnType<Machine['target']>>;

/** Runs one call on several hosts, for a step that is not the job itself. */
async function runOnAll(hosts: Hosts, targets: readonly RosterHost[], call: Call, signal?: AbortSignal) {
  const queue = new (await import('p-queue')).default({ concurrency: hosts.options.config.settings.ssh_max_procs });
  return queue.addAll(
    targets.map((host) => async (): Promise<TargetUpdate> => {
      const outcome = await hosts.run(host, { call, signal });
      return { ...outcome, type: 'target', minion: host.id, failed: outcome.retcode !== 0 };
    }),
  );
}

/** Does what the master's rollout machine decides, over ssh. Nothing is stored: it ends with this process. */
class Driver {
  readonly updates = new EventEmitter();
  readonly jid = nextJid('own');
  private readonly machine: Machine;
  /** The hold that each host was last acted on for. */
  private readonly holds = new Map<string, Target['hold']>();

  constructor(
    private readonly hosts: Hosts,
    private readonly targets: ReadonlyMap<string, RosterHost>,
    private readonly request: JobRequest,
    private readonly plan: Plan,
    groups: ReadonlyMap<string, string>,
    private readonly master: MasterCode,
  ) {
    const waiting = (minion: string): Target => ({
      minion,
      group: groups.get(minion) ?? '',
      condition: 'waiting',
      failed: false,
    });
    this.machine = new master.Rollout(plan, [...targets.keys()].map(waiting));
  }

  handle(event: RolloutEvent, outcome?: HostOutcome): void {
    const { targets, statusChanged } = this.machine.advance(event);
    const latest = new Map(targets.map((target) => [target.minion, target]));
    const moved = [...latest.values()].filter(({ minion, hold }) => hold !== this.holds.get(minion));
    for (const { minion, hold } of moved) this.holds.set(minion, hold);
    for (const { minion, condition, hold, failed, isDrained, hasFailedRestore, undo } of latest.values()) {
      const own = 'minion' in event && event.minion === minion ? outcome : undefined;
      const told = own && { value: own.value, retcode: own.retcode, outputter: own.outputter };
      this.tell({ type: 'target', minion, condition, hold, failed, isDrained, hasFailedRestore, undo, ...told });
    }
    const offered = moved.filter(({ condition }) => condition === 'offered').map(({ minion }) => minion);
    if (offered.length > 0) this.tell({ type: 'wave', minions: offered });
    if (statusChanged) this.tell({ type: 'status', status: this.machine.status, reason: this.machine.reason });
    for (const target of moved)
      queueMicrotask(() => this.act(target).catch((error) => this.updates.emit('error', error)));
  }

  private tell(update: JobUpdate): void {
    this.updates.emit('update', update);
  }

  private async act({ minion, hold }: Target): Promise<void> {
    const host = this.targets.get(minion) as RosterHost;
    if (hold === 'job') await this.runJob(host);
    else if (hold === 'checking') await this.check(host);
    else if (hold === 'resting') setTimeout(() => this.handle({ type: 'rested', minion }), timerMs(this.plan.restMs));
    else if (hold === 'draining' || hold === 'restoring' || hold === 'undoing') await this.runErrand(host, hold);
  }

  private async runJob(host: RosterHost): Promise<void> {
    const { master, machine, request } = this;
    const minion = host.id;
    const mayStart = (): boolean => {
      this.handle({ type: 'claimed', minion });
      return machine.target(minion)?.condition === 'running';
    };
    const job = { call: request.calls[0] as Call, jid: this.jid, mustBeUndoable: master.mustBeUndoable(this.plan) };
    const outcome = await this.hosts.run(host, { ...job, mayStart });
    const { condition, value, retcode } = outcome;
    // A list has the reasons why no state ran.
    const isAsBefore = Array.isArray(value) && master.runsStates(request);
    const ended = { failed: retcode !== 0, interrupted: condition === 'interrupted', isAsBefore };
    if (condition === 'not_connected') this.handle({ type: 'unreachable', minion, isExpected: false }, outcome);
    else this.handle({ type: 'returned', minion, ...ended }, outcome);
  }

  private async check(host: RosterHost): Promise<void> {
    const health = this.plan.health as NonNullable<Plan['health']>;
    const probe = async (signal: AbortSignal) => {
      const [end] = await runOnAll(this.hosts, [host], health.call, signal);
      return this.master.probedOf(health.call.fun, end as TargetUpdate);
    };
    // Its pauses keep no process alive, as a master has other work.
    const alive = setInterval(() => {}, 60_000);
    const never = new AbortController().signal;
    const { passed, said } = await this.master.becomesHealthy(health, probe, never, () => performance.now());
    clearInterval(alive);
    if (!passed) this.tell({ type: 'unhealthy', minion: host.id, said });
    this.handle({ type: 'checked', minion: host.id, healthy: passed });
  }

  private async runErrand(host: RosterHost, hold: 'draining' | 'restoring' | 'undoing'): Promise<void> {
    const { hosts, master, plan } = this;
    const { endOfErrand, endOfUndo } = await master.loadErrands();
    const errand = (hold === 'draining' ? plan.drain : plan.restore) as NonNullable<Plan['drain']>;
    const { event, said } =
      hold === 'undoing'
        ? endOfUndo((await runOnAll(hosts, [host], master.undoCall(this.jid)))[0])
        : endOfErrand(
            hold === 'draining' ? 'drained' : 'restored',
            errand,
            await runOnAll(hosts, hostsOfErrand(hosts, errand), master.callFor(errand, host.id)),
          );
    if (said) this.tell({ type: 'setback', minion: host.id, said });
    this.handle({ ...event, minion: host.id });
  }
}

function hostsOfErrand({ options }: Hosts, { target }: { readonly target: string }): RosterHost[] {
  const found = options.roster.select({ target, targetType: 'compound' });
  if (found.length === 0) throw new UserError(`${target} matches no host of the roster`);
  return found;
}

/** Each host's value of the grain that `--batch-per` names. Those that cannot say are one group. */
async function groupsOf(hosts: Hosts, targets: readonly RosterHost[], grain: string): Promise<Map<string, string>> {
  const ends = await runOnAll(hosts, targets, { fun: 'grains.get', args: [grain], kwargs: mapping() });
  return new Map(ends.map(({ minion, failed, value }) => [minion, failed ? '' : str(value ?? '')]));
}

/** A job on these hosts, told as a master tells of one on its minions. */
export async function* rollOut(
  hosts: Hosts,
  targets: readonly RosterHost[],
  request: JobRequest,
): AsyncGenerator<JobUpdate> {
  const { settings } = hosts.options.config;
  const master = await loadWithoutDaemon();
  const plan = master.planOf(request, settings, {
    all: targets.length,
    reachable: targets.length,
    atOnce: settings.ssh_max_procs,
  });
  // What is wrong with a drain or a restore is told before any host is touched.
  for (const errand of [plan.drain ?? [], plan.restore ?? []].flat()) {
    hostsOfErrand(hosts, errand);
    for (const { id } of targets) master.callFor(errand, id);
  }
  const { batch, batchPer, calls } = request;
  const groups = batchPer === undefined ? new Map() : await groupsOf(hosts, targets, master.batchPerOf(batchPer).grain);
  const byId = new Map(targets.map((host) => [host.id, host]));
  const driver = new Driver(hosts, byId, request, plan, groups, master);
  const updates = on(driver.updates, 'update');
  yield {
    type: 'accepted',
    jid: driver.jid,
    minions: [...byId.keys()],
    fun: (calls[0] as Call).fun,
    batched: plan.batched,
    switched: plan.batched && batch === undefined && batchPer === undefined,
    mayUndo: plan.undoesOnFailure,
  };
  driver.handle({ type: 'begun' });
  for await (const [update] of updates as AsyncIterable<[JobUpdate]>) {
    yield update;
    if (update.type === 'status' && isOver(update.status)) return;
  }
}
