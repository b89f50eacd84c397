import { basename } from 'node:path';
import {
  arg,
  defineResource,
  defineState,
  findSource,
  planned,
  type ReadContext,
  refused,
  settled,
  step,
  stepsIn,
  wordArg,
} from '@saltern/kit';
import { str } from '@saltern/values';
import * as z from 'zod';
import { missingProgram } from '../missing-program.ts';
import * as kernel from './kernel.ts';
import * as labels from './labels.ts';

const ON_STORE = " Tested on a policy's store, without SELinux in the kernel.";
const ON_PAPER = " Tested only against the output that SELinux's tools are written to give.";

const mode = defineState({
  doc:
    'Sets the mode in the running kernel and in `/etc/selinux/config`.\n\n' +
    'Turning SELinux on or off takes a reboot. Until then, `enforcing` and `permissive` fail where it is ' +
    'off, and `disabled` means permissive.\n\n' +
    "Tested only against the output that SELinux's tools are written to give.",
  examples: ['enforcing:\n  selinux.mode: []'],
  undoable: 'no',
  args: z.object({ name: kernel.modeArg }),
  inspect: (_, { host }) => kernel.readModes(host),
  plan({ name: wanted }, now) {
    const steps = stepsIn(kernel.setMode(now, wanted));
    const fails = now.running === 'Disabled' && wanted !== 'Disabled';
    const reboot = kernel.nearestMode(now.running, wanted) === wanted ? '' : ', which takes effect at the next boot';
    if (fails && now.file.bytes === undefined)
      return refused('SELinux is not installed: there is no /etc/selinux/config');
    if (steps.length === 0)
      return { ...settled(`SELinux is already ${reboot ? 'set to' : 'in'} ${wanted} mode${reboot}`), fails };
    const words = planned(steps, {
      would: `SELinux mode is set to be changed to ${wanted}`,
      did: `SELinux has been set to ${wanted} mode${reboot}`,
      changes: { old: now.running === wanted ? (now.configured ?? null) : now.running, new: wanted },
    });
    return { ...words, fails };
  },
});

const boolean = defineState({
  doc: `Sets a boolean of the policy.${ON_PAPER}`,
  examples: ['httpd_can_network_connect:\n  selinux.boolean:\n    - value: True\n    - persist: True'],
  undoable: 'no',
  args: z.object({
    name: wordArg.describe('The boolean.'),
    value: arg.flag.describe('On or off.'),
    persist: arg.flag.default(false).describe('Keep it after a boot.'),
  }),
  inspect: async ({ name }, context) =>
    missingProgram(context.host, 'semanage') ?? (await kernel.booleans(context)).get(name),
  plan({ name, value, persist }, now = `Boolean ${name} is not available`) {
    const wanted = kernel.onOrOff(value);
    const words = {
      would: `Boolean ${name} is set to be changed to ${wanted}`,
      did: `Boolean ${name} has been set to ${wanted}`,
    };
    if (typeof now === 'string') return { steps: [], ...words, unmet: now };
    const stores = persist && now.Default !== wanted;
    if (now.State === wanted && !stores) return settled('Boolean is in the correct state');
    const changes = {
      State: { old: now.State, new: wanted },
      ...(stores && { Default: { old: now.Default, new: wanted } }),
    };
    return planned([kernel.setBooleans([[name, value]], persist)], { ...words, changes, preview: {} });
  },
});

async function lookAtModule(name: string, source: string | undefined, context: ReadContext) {
  const lacks = missingProgram(context.host, 'semodule');
  const file = source === undefined ? undefined : await findSource(context, source);
  const unmet = lacks ?? (source !== undefined && !file ? `${source} does not exist` : undefined);
  return {
    found: lacks ? undefined : (await kernel.policyModules(context)).get(name),
    path: file?.localPath ?? '',
    unmet,
  };
}

type ModuleFacts = Awaited<ReturnType<typeof lookAtModule>>;

/** Only a module that was missing is known to be a change. */
const installation = (name: string, { found, path, unmet }: ModuleFacts) =>
  planned([kernel.semodule('install', path)], {
    would: `Module ${name} is set to be installed`,
    did: `Module ${name} has been installed`,
    changes: found ? {} : { installed: name },
    unmet,
  });

const removal = (name: string, { found, unmet }: ModuleFacts) =>
  found
    ? planned([kernel.semodule('remove', name)], {
        would: `Module ${name} is set to be removed`,
        did: `Module ${name} has been removed`,
        changes: { removed: name },
      })
    : { ...settled(`Module ${name} is not available`), unmet };

const policyModule = defineState({
  doc: `Enables, disables, installs or removes a module of the policy.${ON_STORE}`,
  examples: ['shop:\n  selinux.module:\n    - install: True\n    - source: salt://shop/shop.pp'],
  undoable: 'no',
  args: z.object({
    name: wordArg.describe('The module.'),
    module_state: kernel.enabledArg.default(true),
    version: arg.unsupported('semodule does not list versions', 'any'),
    install: arg.flag
      .default(false)
      .describe('Install it from `source`, with each run. Put the state behind `onchanges`.'),
    source: kernel.moduleFileArg.optional(),
    remove: arg.flag.default(false).describe('Remove it.'),
  }),
  inspect: (args, context) => lookAtModule(args.name, args.install ? (args.source ?? args.name) : undefined, context),
  plan({ name, module_state: isEnabled, install, remove }, seen) {
    if (install && remove) return refused('Cannot install and remove at the same time');
    if (remove) return removal(name, seen);
    const installing = install ? installation(name, seen) : undefined;
    const unmet = seen.unmet ?? (seen.found || install ? undefined : `Module ${name} is not available`);
    if (!unmet && (seen.found?.Enabled ?? true) === isEnabled)
      return installing ?? settled(`Module ${name} is in the desired state`);
    const [wanted, other] = isEnabled ? ['Enabled', 'Disabled'] : ['Disabled', 'Enabled'];
    return planned([...(installing?.steps ?? []), kernel.semodule(isEnabled ? 'enable' : 'disable', name)], {
      would: `Module ${name} is set to be toggled to ${wanted}`,
      did: `Module ${name} has been set to ${wanted}`,
      changes: { old: other, new: wanted },
      unmet,
    });
  },
});

const module_install = defineState({
  doc:
    `Installs a module of the policy, with each run.${ON_STORE}\n\n` +
    'That takes seconds, so put it behind `onchanges`. It reports a change only if the module was missing.',
  examples: ['salt://shop/shop.pp:\n  selinux.module_install: []'],
  undoable: 'no',
  args: z.object({ name: kernel.moduleFileArg }),
  inspect: ({ name }, context) => lookAtModule(basename(name).replace(/\.(pp|cil)\b.*/, ''), name, context),
  plan: ({ name }, seen) => installation(name, seen),
});

const module_remove = defineState({
  doc: `Removes a module from the policy.${ON_STORE}`,
  examples: ['shop:\n  selinux.module_remove: []'],
  undoable: 'no',
  args: z.object({ name: wordArg.describe('The module.') }),
  inspect: ({ name }, context) => lookAtModule(name, undefined, context),
  plan: ({ name }, seen) => removal(name, seen),
});

const SILENT = { would: '', did: '' };

const fileRules = defineResource({
  noun: 'File context',
  docs: {
    present:
      `Adds a rule for labelling files to the policy. \`fcontext_policy_applied\` labels them.${ON_STORE}\n\n` +
      'A rule that has another type is changed. To label one file, give `selinux` to `file.managed`.',
    absent:
      `Removes a rule for labelling files, if it has the parts that are given.${ON_STORE}\n\n` +
      'A rule that the policy itself defines cannot be removed.',
  },
  examples: [
    '/srv/www(/.*)?:\n  selinux.fcontext_policy_present:\n    - sel_type: httpd_sys_content_t',
    '/srv/old(/.*)?:\n  selinux.fcontext_policy_absent: []',
  ],
  identity: { name: labels.filespecArg, filetype: labels.filetypeArg },
  attributes: { ...labels.contextArgs, sel_type: labels.typeArg },
  removalOptions: labels.contextArgs,
  order: { present: 'name sel_type filetype' },
  async from({ name, filetype }, context) {
    const unmet = missingProgram(context.host, 'semanage');
    return { unmet, rule: unmet ? undefined : await labels.fileRule(context, name, filetype) };
  },
  read: (_, { rule }) => rule,
  create: (wanted) => [step.run(labels.fcontextCommand('add', wanted))],
  update: (wanted) => [step.run(labels.fcontextCommand('modify', wanted))],
  remove: (unwanted, found) => [labels.fits(unwanted, found) && step.run(labels.fcontextCommand('delete', unwanted))],
  wording: {
    kept: ({ name, filetype, sel_type }) =>
      `SELinux policy for "${name}" already present with specified filetype "${labels.FILE_TYPES[filetype]}" and sel_type "${sel_type}".`,
    created: ({ name, filetype, sel_type }, { unmet }) => ({
      ...SILENT,
      changes: { old: {}, new: { [name]: { filetype: labels.FILE_TYPES[filetype], sel_type } } },
      unmet,
    }),
    updated(wanted, { found, differing }) {
      const parts = (of: object) => ({
        [wanted.name]: Object.fromEntries(differing.map((key) => [key, Reflect.get(of, key)])),
      });
      return { ...SILENT, changes: { old: parts(found), new: parts(wanted) } };
    },
    removed: ({ name }, found) => ({ ...SILENT, changes: { old: { [name]: found }, new: {} } }),
    missing: ({ name, filetype, sel_type = 'None' }, { unmet }) => ({
      ...settled(
        `SELinux policy for "${name}" already absent with specified filetype "${filetype}" and sel_type "${sel_type}".`,
      ),
      unmet,
    }),
  },
});

const fcontext_policy_applied = defineState({
  doc: `Gives files the labels that the policy has for them.${ON_PAPER}`,
  examples: ['/srv/www:\n  selinux.fcontext_policy_applied:\n    - recursive: True'],
  undoable: 'no',
  args: z.object({
    name: arg.text.describe('The path.'),
    recursive: arg.flag.default(false).describe('All below it too.'),
  }),
  async inspect({ name, recursive }, context) {
    const { host } = context;
    const unmet =
      missingProgram(context.host, 'restorecon') ??
      (host.files.linkStatus(name) ? undefined : `${name} does not exist`);
    const wrong = labels.relabellings(unmet ? '' : await labels.wrongLabels(host, name, recursive));
    return { unmet, wrong, command: labels.restorecon(host, name, recursive, '-F') };
  },
  plan: ({ name }, { unmet, wrong, command }) =>
    unmet || Object.keys(wrong).length > 0
      ? planned([step.run(command)], { ...SILENT, changes: wrong, unmet })
      : settled(`SElinux policies are already applied for filespec "${name}"`),
});

const aboutPort = (
  state: string,
  args: { name: string; sel_type?: string; protocol?: string; port?: string },
): string =>
  `SELinux policy for "${args.name}" already ${state} with specified sel_type "${str(args.sel_type ?? null)}", protocol "${str(args.protocol ?? null)}" and port "${str(args.port ?? null)}".`;

const portRules = defineResource({
  noun: 'Port',
  docs: {
    present: `Gives a port a type, in place of any that it has.${ON_STORE}`,
    absent: `Takes a port's type away. One that the policy itself gives cannot be removed.${ON_STORE}`,
  },
  examples: [
    'tcp/8088:\n  selinux.port_policy_present:\n    - sel_type: http_port_t',
    'tcp/8088:\n  selinux.port_policy_absent: []',
  ],
  identity: labels.portArgs,
  attributes: { sel_type: labels.typeArg },
  options: { sel_range: labels.rangeArg },
  removalOptions: { sel_type: labels.typeArg.optional() },
  order: { present: 'name sel_type', absent: 'name sel_type' },
  async from(args, context) {
    const unmet = missingProgram(context.host, 'semanage');
    return { unmet, rule: unmet ? undefined : await labels.portRule(context, args) };
  },
  read: (_, { rule }) => rule,
  create: (wanted) => [step.run(labels.portCommand('add', wanted, wanted.sel_type, wanted.sel_range))],
  update: (wanted) => [step.run(labels.portCommand('modify', wanted, wanted.sel_type, wanted.sel_range))],
  remove: (unwanted, found) => [labels.fits(unwanted, found) && step.run(labels.portCommand('delete', unwanted))],
  wording: {
    kept: (wanted) => aboutPort('present', wanted),
    created: (wanted, { unmet, rule = null }) => ({
      ...SILENT,
      changes: { old: rule, new: { sel_type: wanted.sel_type, ...labels.portOf(wanted) } },
      unmet,
    }),
    removed: (_, found) => ({ ...SILENT, changes: { old: found, new: null } }),
    missing: (unwanted, { unmet }) => ({ ...settled(aboutPort('absent', unwanted)), unmet }),
  },
});

export const states = {
  mode,
  boolean,
  module: policyModule,
  module_install,
  module_remove,
  fcontext_policy_present: fileRules.present,
  fcontext_policy_absent: fileRules.absent,
  fcontext_policy_applied,
  port_policy_present: portRules.present,
  port_policy_absent: portRules.absent,
};
