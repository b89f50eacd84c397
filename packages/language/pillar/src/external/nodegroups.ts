import { parseTarget } from '@saltern/targeting';
import { type Mapping, str, type UserError, type Value } from '@saltern/values';
import type { Compile } from '../input.ts';
import { SourceOptions } from './options.ts';

/** Tells whether the minion is in a node group, given the pillar so far. */
export function membershipOf(compile: Compile, earlier: Mapping, kind: string): (group: string) => boolean {
  const { id, grains, settings } = compile;
  const subject = { id, grains, pillar: compile.errors.length > 0 ? undefined : earlier };
  const onUnknownGroup = (fault: UserError) => compile.log.warn(`ext_pillar ${kind}: ${fault.message}`);
  return (group) =>
    parseTarget(group, 'nodegroup', { nodegroups: settings.nodegroups, onUnknownGroup }).matches(subject) === true;
}

export async function nodegroupsPillar(compile: Compile, written: Value, earlier: Mapping): Promise<Mapping> {
  const key = new SourceOptions(written, ['pillar_name'], 'by position too').text('pillar_name') || 'nodegroups';
  const groups = [...compile.settings.nodegroups.keys()].map(str);
  return new Map([[key, groups.filter(membershipOf(compile, earlier, 'nodegroups'))]]);
}
