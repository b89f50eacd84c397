import type { RequestOf } from '@saltern/bus';
import type { Logger, MasterConfig } from '@saltern/config';
import { parseTarget, TimeLimit } from '@saltern/targeting';
import { compileRegex } from '@saltern/text';
import { type Mapping, str, UserError } from '@saltern/values';
import PQueue from 'p-queue';
import type { RosterHost } from '../roster/host.ts';
import type { Roster } from '../roster/roster.ts';
import type { Handlers } from './conversation.ts';
import type { HostOutcome } from './outcome.ts';

type Entries = RequestOf<'changeMine'>['store'];

const overlaid = (earlier: Entries = [], later: Entries = []): Entries => [
  ...new Map([...earlier, ...later].map((entry) => [entry.name, entry])).values(),
];

/** Runs `mine.update` on a host, with these handlers for what it asks of the mine. */
type UpdateMine = (host: RosterHost, requests: Handlers) => Promise<HostOutcome>;

/**
 * The mine of a roster's hosts, gathered from each when it is first asked for. A host names only entries that were
 * configured, and so can have nothing run on another.
 */
export class RosterMine {
  private readonly gathered = new Map<string, Promise<Entries>>();
  /** What hosts have sent by themselves. It stands over what is gathered, until the command ends. */
  private readonly sent = new Map<string, Entries>();
  private readonly queue: PQueue;

  constructor(
    private readonly roster: Roster,
    private readonly config: MasterConfig,
    private readonly log: Logger,
    private readonly update: UpdateMine,
  ) {
    this.queue = new PQueue({ concurrency: config.settings.ssh_max_procs });
  }

  async read({ target, type, names }: RequestOf<'readMine'>, id: string, grains: Mapping): Promise<Mapping> {
    const readable = names.filter((name) => this.mayRead(id, name));
    const hosts = readable.length > 0 ? this.roster.select({ target, targetType: type }) : [];
    const all = await Promise.all(
      hosts.map(async (host) => overlaid(await this.entriesOf(host), this.sent.get(host.id))),
    );
    const { nodegroups } = this.config.settings;
    const found = new Map<string, Mapping>();
    for (const [index, host] of hosts.entries()) {
      for (const { name, value, allow } of all[index]?.filter((entry) => readable.includes(entry.name)) ?? []) {
        const rule = allow && parseTarget(allow.target, allow.type, { nodegroups, timeLimit: new TimeLimit() });
        const isOpen = rule ? rule.matches({ id, grains, pillar: undefined }) : true;
        if (isOpen === undefined) throw new UserError(`salt-ssh cannot match the allow_tgt of '${name}' by pillar`);
        if (isOpen) found.set(name, (found.get(name) ?? new Map()).set(host.id, value));
      }
    }
    return found as Mapping;
  }

  /** Nothing is stored, so the only change that can hold is a new value of what is configured. */
  change({ remove, store }: RequestOf<'changeMine'>, id: string, configured: readonly string[]): void {
    const stored = store.map(({ name }) => name);
    const removed = configured.filter((name) => (remove === 'all' || remove.includes(name)) && !stored.includes(name));
    const [name] = [...stored.filter((one) => !configured.includes(one)), ...removed];
    if (name !== undefined)
      throw new UserError(`Under salt-ssh, only mine_functions can say whether '${name}' is in the mine`);
    this.sent.set(id, overlaid(this.sent.get(id), store));
  }

  private mayRead(id: string, name: string): boolean {
    const { settings, given } = this.config;
    const rules = [...(settings.mine_get ?? [])].filter(([ids]) => compileRegex(ids).match(id));
    return (
      !given.has('mine_get') || rules.some(([, patterns]) => patterns.some((one) => compileRegex(one).match(name)))
    );
  }

  private entriesOf(host: RosterHost): Promise<Entries> {
    const gather = async (): Promise<Entries> => {
      let entries: Entries = [];
      const changeMine: Handlers['changeMine'] = ({ store }) => {
        entries = store;
        return {};
      };
      const { retcode, value } = await this.update(host, { changeMine });
      if (retcode !== 0) this.log.warn(`The mine lacks entries of ${host.id}: ${JSON.stringify(str(value))}`);
      return entries;
    };
    if (!this.gathered.has(host.id)) this.gathered.set(host.id, this.queue.add(gather));
    return this.gathered.get(host.id) as Promise<Entries>;
  }
}
