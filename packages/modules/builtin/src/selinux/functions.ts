import { arg, type Context, defineFunction, defineStepFunction, findSource, perform, wordArg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import * as kernel from './kernel.ts';
import * as labels from './labels.ts';

const boolean = wordArg.describe('The boolean.');
const moduleArg = wordArg.describe('The module.');
const persist = arg.flag.default(false).describe('Keep it after a boot.');
const pairsArg = z.map(wordArg, arg.flag, 'must be a mapping').meta({ type: 'mapping' });
const ruleArgs = z.object({ name: labels.filespecArg, filetype: labels.filetypeArg, ...labels.contextArgs });
const pathArgs = z.object({
  name: arg.text.describe('The path.'),
  recursive: arg.flag.default(false).describe('All below it too.'),
});
const { name, protocol, port } = labels.portArgs;

async function runAll({ host }: Context, argv: readonly string[]) {
  const { pid, status, stdout, stderr } = await host.commands.run(argv);
  return { pid, retcode: status, stdout: stdout.trim(), stderr: stderr.trim() };
}

export const functions = {
  getenforce: defineFunction({
    doc: 'The mode in force: `Enforcing`, `Permissive` or `Disabled`.',
    examples: ["salt '*' selinux.getenforce"],
    run: (_, { host }) => kernel.readModes(host).running,
  }),
  getconfig: defineFunction({
    doc: 'The mode for the next boot, or None.',
    run: (_, { host }) => kernel.readModes(host).configured ?? null,
  }),
  setenforce: defineFunction({
    doc: 'Sets the mode, now and for the next boot, and returns the one in force.',
    examples: ['salt web1 selinux.setenforce permissive'],
    args: z.object({ mode: kernel.modeArg }),
    async run({ mode }, context) {
      await perform(context, kernel.setMode(kernel.readModes(context.host), mode));
      return kernel.readModes(context.host).running;
    },
  }),
  list_sebool: defineFunction({
    doc: 'The `State`, `Default` and `Description` of each boolean.',
    run: async (_, context) => Object.fromEntries(await kernel.booleans(context)),
  }),
  getsebool: defineFunction({
    doc: 'The `State`, `Default` and `Description` of a boolean.',
    examples: ['salt web1 selinux.getsebool httpd_can_network_connect'],
    args: z.object({ boolean }),
    run: async (args, context) => (await kernel.booleans(context)).get(args.boolean) ?? {},
  }),
  setsebool: defineStepFunction({
    doc: 'Sets a boolean.',
    examples: ["salt '*' selinux.setsebool httpd_can_network_connect on persist=True"],
    args: z.object({ boolean, value: arg.flag.describe('On or off.'), persist }),
    steps: (args) => [kernel.setBooleans([[args.boolean, args.value]], args.persist)],
  }),
  setsebools: defineStepFunction({
    doc: 'Sets several booleans at once.',
    args: z.object({ pairs: pairsArg.describe('The value of each.'), persist }),
    steps: (args) => [kernel.setBooleans([...args.pairs], args.persist)],
  }),
  list_semod: defineFunction({
    doc: 'Whether each module is `Enabled`.',
    examples: ['salt web1 selinux.list_semod'],
    run: async (_, context) => Object.fromEntries(await kernel.policyModules(context)),
  }),
  getsemod: defineFunction({
    doc: 'Whether a module is `Enabled`.',
    args: z.object({ module: moduleArg }),
    run: async (args, context) => (await kernel.policyModules(context)).get(args.module) ?? {},
  }),
  setsemod: defineStepFunction({
    doc: 'Enables or disables a module.',
    args: z.object({ module: moduleArg, state: kernel.enabledArg }),
    steps: (args) => [kernel.semodule(args.state ? 'enable' : 'disable', args.module)],
  }),
  install_semod: defineStepFunction({
    doc: 'Installs a module.',
    args: z.object({ module_path: kernel.moduleFileArg }),
    async steps({ module_path }, context) {
      const file = await findSource(context, module_path);
      if (!file) throw new UserError(`${module_path} does not exist`);
      return [kernel.semodule('install', file.localPath)];
    },
  }),
  remove_semod: defineStepFunction({
    doc: 'Removes a module.',
    args: z.object({ module: moduleArg }),
    steps: (args) => [kernel.semodule('remove', args.module)],
  }),
  fcontext_get_policy: defineFunction({
    doc: 'The rule for labelling these files, or None if there is none with the parts that are given.',
    args: ruleArgs.extend({ filetype: labels.filetypeArg.unwrap().optional().describe('Only for this kind of file.') }),
    async run(args, context) {
      const rule = await labels.fileRule(context, args.name, args.filetype);
      return rule && labels.fits(args, rule) ? rule : null;
    },
  }),
  fcontext_add_policy: defineFunction({
    doc: 'Adds a rule for labelling files, and returns what semanage said.',
    examples: ["salt web1 selinux.fcontext_add_policy '/srv/www(/.*)?' sel_type=httpd_sys_content_t"],
    args: ruleArgs,
    run: (args, context) => runAll(context, labels.fcontextCommand('add', args)),
  }),
  fcontext_delete_policy: defineFunction({
    doc: 'Removes a rule for labelling files, and returns what semanage said.',
    args: ruleArgs,
    run: (args, context) => runAll(context, labels.fcontextCommand('delete', args)),
  }),
  fcontext_policy_is_applied: defineFunction({
    doc: 'What restorecon would relabel; empty text if nothing.',
    args: pathArgs,
    run: (args, { host }) => labels.wrongLabels(host, args.name, args.recursive),
  }),
  fcontext_apply_policy: defineFunction({
    doc: 'Relabels files, and returns what restorecon said with the `changes`.',
    examples: ['salt web1 selinux.fcontext_apply_policy /srv/www recursive=True'],
    args: pathArgs,
    async run(args, context) {
      const said = await runAll(context, labels.restorecon(context.host, args.name, args.recursive, '-F'));
      return { ...said, changes: labels.relabellings(said.stdout) };
    },
  }),
  port_get_policy: defineFunction({
    doc: "A port's type, or None.",
    args: z.object({ name, sel_type: labels.typeArg.optional(), protocol, port }),
    async run(args, context) {
      const rule = await labels.portRule(context, args);
      return rule && labels.fits(args, rule) ? rule : null;
    },
  }),
  port_add_policy: defineFunction({
    doc: 'Gives a port a type, and returns what semanage said.',
    examples: ['salt web1 selinux.port_add_policy tcp/8088 http_port_t'],
    args: z.object({ name, sel_type: labels.typeArg, protocol, port, sel_range: labels.rangeArg }),
    run: (args, context) => runAll(context, labels.portCommand('add', args, args.sel_type, args.sel_range)),
  }),
  port_delete_policy: defineFunction({
    doc: "Takes a port's type away, and returns what semanage said.",
    args: z.object({ name, protocol, port }),
    run: (args, context) => runAll(context, labels.portCommand('delete', args)),
  }),
};
