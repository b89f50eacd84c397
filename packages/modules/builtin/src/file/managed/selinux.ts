import { type Applied, arg, complaintOf, type Host, type ReadOnlyHost, runOrFail } from '@saltern/kit';
import { isMapping, str, UserError } from '@saltern/values';

/** The parts of a label in their order: the state's key, Salt's word, and the options of chcon and semanage. */
const PARTS = [
  ['seuser', 'User', '--user', '--seuser'],
  ['serole', 'Role', '--role', undefined],
  ['setype', 'Type', '--type', '--type'],
  ['serange', 'Range', '--range', '--range'],
] as const;

/** The four parts, of which a wanted label may leave some empty. */
export type Label = readonly string[];

export const labelArg = arg.value
  .refine(
    (given) =>
      given === null || (isMapping(given) && [...given.keys()].every((key) => PARTS.some(([own]) => own === key))),
    'must be a mapping of seuser, serole, setype and serange',
  )
  .transform((given): Label | undefined =>
    isMapping(given) && given.size > 0 ? PARTS.map(([key]) => str(given.get(key) ?? '')) : undefined,
  )
  .meta({ type: 'mapping' });

export async function labelOf({ files, commands }: ReadOnlyHost, path: string): Promise<Label> {
  const { status, stdout } = await commands.query(['stat', '-c', '%C', '--', files.realPath(path)]);
  const [, ...label] = /^([^:]+):([^:]+):([^:]+):?(.*)$/.exec(stdout.trim()) ?? [];
  if (status !== 0 || label.length === 0) throw new UserError('Failed to get selinux attributes');
  return label;
}

/** As Salt reports it, or `undefined` if the label is right. */
export function labelChange(now: Label, wanted: Label): { selinux: { Old: string; New: string } } | undefined {
  const differing = PARTS.flatMap(([, word], at) => (wanted[at] && wanted[at] !== now[at] ? [{ word, at }] : []));
  const show = (label: Label): string => differing.map(({ word, at }) => `${word}: ${label[at]}`).join(' ');
  return differing.length > 0 ? { selinux: { Old: show(now), New: show(wanted) } } : undefined;
}

/** If it `persists`, the label goes into the policy too, or the next relabelling would take it away. */
export async function setLabel(host: Host, path: string, wanted: Label, persists = true): Promise<Applied> {
  const { files, commands } = host;
  const now = await labelOf(host, path);
  const changes = labelChange(now, wanted);
  if (changes === undefined) return { changes: {} };
  const options = (column: 2 | 3): string[] =>
    PARTS.flatMap((part, at) =>
      part[column] && (wanted[at] || now[at]) ? [`${part[column]}=${wanted[at] || now[at]}`] : [],
    );
  const hasPolicyTool = commands.which('semanage') !== undefined;
  if (persists && hasPolicyTool) {
    const rule = [...options(3), files.realPath(path).replace(/[^\w/-]/gu, '\\$&')];
    const added = await commands.run(['semanage', 'fcontext', '--add', ...rule]);
    const failure = `Problem setting fcontext: ${complaintOf(added)}`;
    if (added.status !== 0) await runOrFail(commands, ['semanage', 'fcontext', '--modify', ...rule], { failure });
  }
  await files.pin(path, (pinned) => runOrFail(commands, ['chcon', '--no-dereference', ...options(2), pinned]));
  return {
    changes,
    warnings: hasPolicyTool || !persists ? [] : [`semanage is not installed, so a relabelling will reset ${path}`],
  };
}
