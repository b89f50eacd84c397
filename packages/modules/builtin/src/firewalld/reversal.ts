import { itemsReversal, perform, queryOrFail, type ReadContext } from '@saltern/kit';
import { firewallCmd, listed, mend } from './settings.ts';

export type Kind = 'zone' | 'service';

export const ask = async ({ host }: ReadContext, ...options: string[]): Promise<string> =>
  (await queryOrFail(host.commands, ['firewall-cmd', ...options])).trim();

/** All zones, since an interface moves from one to another, or else the one service. */
export async function readPermanent(context: ReadContext, { kind, name }: { kind: Kind; name: string }) {
  if (kind === 'zone') return listed(context, '--permanent --list-all-zones');
  const exists = (await ask(context, '--permanent', '--get-services')).split(' ').includes(name);
  return exists ? listed(context, `--permanent --info-service=${name}`) : new Map<string, never>();
}

/** Other keys are a name, or a name and a label with a colon between them. */
const DEFAULT = 'the default zone';

const itemsIn = (text = ''): string[] => text.split('\n').filter(Boolean);

export const settingsReversal = (kind: Kind) =>
  itemsReversal<{ name: string; default?: boolean }>({
    async read(args, context) {
      const all = Array.from(await readPermanent(context, { kind, name: args.name })).flatMap(([name, settings]) => [
        [name, ''],
        ...[...settings].flatMap(([label, items]) =>
          items.length > 0 &&
          !['target', 'icmp-block-inversion', 'forward'].includes(label) &&
          !label.endsWith('priority')
            ? [[`${name}: ${label}`, items.toSorted().join('\n')]]
            : [],
        ),
      ]);
      return Object.fromEntries([
        ...all,
        ...(args.default ? [[DEFAULT, await ask(context, '--get-default-zone')]] : []),
      ]);
    },
    put(due, { name: own }, context) {
      const [whole, oldDefault] = [own, DEFAULT].map((key) => due.find((one) => one.key === key));
      const goes = whole !== undefined && whole.was === undefined;
      const mending = (part: 'surplus' | 'missing') =>
        due.flatMap(({ key, was, is }) => {
          const [name, label] = key.split(': ');
          if (label === undefined || (goes && name === own && label !== 'interfaces')) return [];
          const [from, other] = (part === 'surplus' ? [is, was] : [was, is]).map(itemsIn) as [string[], string[]];
          const items = from.filter((item) => !other.includes(item));
          return mend(`--${kind}=${name}`, [{ label, surplus: [], missing: [], [part]: items }]);
        });
      return perform(context, [
        whole && !goes && firewallCmd('--permanent', `--new-${kind}=${own}`),
        ...mending('surplus'),
        ...mending('missing'),
        oldDefault?.was === own && firewallCmd('--reload'),
        oldDefault && firewallCmd(`--set-default-zone=${oldDefault.was}`),
        goes && firewallCmd('--permanent', `--delete-${kind}=${own}`),
      ]);
    },
    // Last, since the run's reload also brought into force what earlier states wrote to firewalld's files.
    afterwards: (_, context) => async () => {
      const { commands } = context.host;
      const isUp = commands.which('firewall-cmd') && (await commands.query(['firewall-cmd', '--state'])).status === 0;
      if (isUp) await perform(context, [firewallCmd('--reload')]);
    },
  });
