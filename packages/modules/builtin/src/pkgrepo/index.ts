import { defineState, type Plan, type Step, settled } from '@saltern/kit';
import { applyEdit, planPresent, refreshIfAsked, reposOf, warningsOf } from './edits.ts';
import { type RepoEdit, type RepoRequest, repoArgs } from './provider.ts';

const CAVEAT =
  'This may cause pkg states to behave differently than stated if this action is repeated without test=True, ' +
  'due to the differences in the configured repositories.';

type EditStep = Step & { readonly edit: RepoEdit };

export const states = {
  managed: defineState({
    doc: 'Ensures that a package repository is configured, with its signing key.',
    args: repoArgs,
    keywords: 'options',
    inspect: (args, context) => planPresent(context, args),
    plan(args, edit): Plan<EditStep | (Step & { readonly request: RepoRequest })> {
      const [subject, warnings] = [`repo '${args.name}'`, warningsOf(edit)];
      if (edit.changes === undefined) return { ...settled(`Package ${subject} already configured`), warnings };
      const steps = [{ edit, changes: edit.changes }, { request: args }];
      return {
        steps,
        warnings,
        would: `Package ${subject} would be configured. ${CAVEAT}`,
        did: `Configured package ${subject}`,
      };
    },
    apply: (step, context) => ('edit' in step ? applyEdit(context, step.edit) : refreshIfAsked(context, step.request)),
  }),
  absent: defineState({
    doc: 'Ensures that a package repository is not configured. With `keyid`, the key that was fetched for it goes too.',
    args: repoArgs.pick({ name: true, ppa: true, keyid: true, copr: true, basedir: true, strict_config: true }),
    inspect: async (args, context) => (await reposOf(context, args)).planAbsent(args),
    plan({ name }, edit): Plan<EditStep> {
      if (edit.changes === undefined) return settled(`Package repo ${name} is absent`);
      const steps = [{ edit, changes: edit.changes, preview: {} }];
      return { steps, would: `Package repo '${name}' will be removed. ${CAVEAT}`, did: `Removed repo ${name}` };
    },
    apply: ({ edit }, context) => applyEdit(context, edit),
  }),
};
