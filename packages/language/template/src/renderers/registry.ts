import { adapted, Registry, tableSource } from '@saltern/registry';
import { describeError, type Place, typeName, UserError } from '@saltern/values';
import type { RenderEnvironment, RenderedText, RenderRequest } from '../environment.ts';
import { renderDocument } from '../jinja/render.ts';
import { callOwnCode, type RendererDefinition } from '../own-code.ts';
import { RenderError } from '../render-error.ts';
import { readJson } from './json.ts';
import { shebangOf } from './pipe.ts';
import { readPython } from './python.ts';
import { dataStage, type Renderer, refuseForeignCode, type Stage, textStage } from './stage.ts';
import { readYaml } from './yaml.ts';

type TextRenderer = (text: string, ...rest: Parameters<Renderer>) => ReturnType<Renderer>;

function ofText(name: string, render: TextRenderer): [string, Renderer] {
  const renderer: Renderer = (input, request, ...rest) => {
    if (typeof input.value === 'string') return render(input.value, input, request, ...rest);
    const problem = `The renderer '${name}' reads text, but the one before it made a ${typeName(input.value)}`;
    throw new RenderError(`${problem}\nCheck the order of the pipe.`, { place: { file: request.path, line: 1 } });
  };
  return [name, renderer];
}

const templating =
  (render: (request: RenderRequest, environment: RenderEnvironment) => Promise<RenderedText>): TextRenderer =>
  async (source, input, request, environment) => {
    refuseForeignCode(input);
    const rendered = await render({ ...request, source }, environment);
    const asWritten = (place: Place = { file: request.path }): Place => {
      const { file, line, lastLine, calledFrom } = place;
      const own = line !== undefined && file === request.path ? input.placeOfLine(line) : undefined;
      return {
        ...(own ?? place),
        lastLine: own && lastLine ? input.placeOfLine(lastLine)?.line : lastLine,
        calledFrom: calledFrom ? asWritten(calledFrom) : own?.calledFrom,
      };
    };
    return textStage(rendered.text, (line) => asWritten(rendered.placeOfLine(line)), rendered.masked);
  };

function withoutShebang(input: Stage): Stage {
  if (typeof input.value !== 'string' || shebangOf(input.value) === undefined) return input;
  const rest = (text: string): string => text.replace(/^[^\n]*\n?/, '');
  const masked = typeof input.masked === 'string' ? rest(input.masked) : undefined;
  return textStage(rest(input.value), (line) => input.placeOfLine(line + 1), masked);
}

export const loadNunjucks = () => import('../nunjucks/render.ts');

export const loadMako = () => import('./mako.ts');

const takingOptions = (renderer: Renderer): Renderer => Object.assign(renderer, { takesOptions: true });

const stateconf: Renderer = async (input, request, environment, options) =>
  (await import('./stateconf.ts')).renderStateconf(input, request, environment, options, renderersOf(environment));

const nunjucks = templating(async (...given) => (await loadNunjucks()).renderNunjucksDocument(...given));

const mako = templating(async (...given) => (await loadMako()).renderMakoDocument(...given));

const inPython =
  (name: 'py' | 'pyobjects' | 'pydsl'): TextRenderer =>
  (text, input, request, environment) =>
    readPython(name, text, input, request, environment);

/** The reference prints these comments. */
const OURS = tableSource(
  new Map<string, Renderer>([
    /**
     * Jinja 3.1, with Python's values. It drops a byte order mark, reads CRLF as LF, and keeps the last newline of the
     * file being rendered, but not of those that it includes.
     */
    ofText('jinja', templating(renderDocument)),
    /**
     * YAML 1.1, one document in a file. The tags are `!!str`, `!!int`, `!!float`, `!!bool`, `!!null`, `!!binary`,
     * `!!timestamp`, `!!seq`, `!!map`, `!!omap`, `!!pairs`, `!!set` (a list) and `!!python/unicode`. Any other is an
     * error, so a document cannot run code.
     *
     * A leading zero does not make a number octal: `0644` is 644. `08`, `0o644`, `1e3`, `y` and `n` are text. Keys that
     * `<<` merges come first, and the mapping's own keys win.
     */
    ofText('yaml', (text, input, _request, environment) => readYaml(text, input, environment)),
    /** JSON as Python reads it, with `NaN` and `Infinity`. */
    ofText('json', (text, input, _request, environment) => readJson(text, input, environment)),
    /** Only drops the `#!` line. */
    ofText('text', (_text, input) => withoutShebang(input)),
    /**
     * Decrypts PGP messages with the program `gpg` and the keys in `gpg_keydir`. After `yaml` it decrypts values, not
     * keys, and drops their last newlines. A message that does not decrypt fails the render.
     */
    ['gpg', async (input, _request, environment) => (await import('./gpg.ts')).decrypt(input, environment)],
    /**
     * [Nunjucks](https://mozilla.github.io/nunjucks/templating.html), with the variables of a Jinja file. It is for new
     * files, since most of Salt's Jinja does not run in it. It is no sandbox: a template can run any JavaScript.
     *
     * - Values are JavaScript's. `true` is in lower case, an empty list is true, and a mapping has no `get` or `items`.
     * - `salt['cmd.run']('uptime', cwd='/')` calls a function, which gets copies of its arguments.
     * - Imports take a path in the tree, or one that starts with `./` or `../`. In saltclass they start at the file's
     *   folder.
     * - `json` (or `dump`) and `yaml` print a value on one line. Salt's other filters and the Jinja options do not
     *   apply.
     * - An undefined name is an error, except before `| default(...)` and `is defined`. Nothing is escaped for HTML.
     * - Once a file has read text from a minion, any text that it computes must be part of one YAML value.
     * - A sealed value may be printed as it is, or through `json` or `yaml`. A comparison sees only its token.
     * - `saltern check` checks only its syntax.
     */
    ofText('nunjucks', nunjucks),
    /**
     * Calls the file's `run()` in the host's Python. It has Salt's globals, and `salt`, `grains`, `pillar`, `opts`,
     * `saltenv`, `sls` and `context`. All Python renderers see a sealed value as a placeholder, which they must pass on
     * whole.
     */
    ofText('py', inPython('py')),
    /**
     * States as Python calls, such as `Pkg.installed("nginx")`. It has `include`, `extend`, `Map`, `salt`, `pillar`,
     * `grains`, `mine` and `config`. A state that does not exist fails when it runs.
     */
    ofText('pyobjects', inPython('pyobjects')),
    /**
     * States as `state("nginx").pkg.installed()`. It has `include`, `extend`, `__pydsl__.set(ordered=True)` and
     * `__pydsl__.load_highstate`. A state cannot run during the render, or be given a Python function. If you use a
     * name that `include` returns, the included file's code runs once more.
     */
    ofText('pydsl', inPython('pydsl')),
    /**
     * Mako templates, with the variables of a Jinja file. Install `python3-mako` first. Paths start at the file that
     * names them or, after `/` or `salt://`, at the top of the tree.
     *
     * Print text from a minion with `${json.dumps(text)}`. Saltern recognises such text only if it is printed
     * unchanged, so quote what you compute from it too. Once it has a line break, no expression may add lines to the
     * YAML.
     */
    ofText('mako', mako),
    /**
     * Used as `#!stateconf yaml . jinja`. In `web.sls`, the ID `.config` becomes `web::config`, and the state
     * `web::goal` requires all the others. A `stateconf.set` above the line `# --- end of state config ---` is a
     * variable below it.
     *
     * `-G` leaves out the goal. `-o` makes each state require the one before it. `-s` adds `web::start`, which the
     * first state requires. `-p` takes data from a pipe, as in `#!pydsl|stateconf -ps`.
     */
    ['stateconf', takingOptions(stateconf)],
  ]),
);

const ownRenderer = (definition: RendererDefinition, name: string): Renderer =>
  takingOptions(async (input, { path, saltenv, sls, variables = new Map() }, environment, options) => {
    const place = { file: path };
    try {
      const value = await callOwnCode(`_renderers/${name}`, environment, (tools) =>
        definition.render(withoutShebang(input).value, { ...tools, path, saltenv, sls, variables, options }),
      );
      return dataStage(value, () => place);
    } catch (cause) {
      if (!(cause instanceof UserError)) throw cause;
      throw new RenderError(`The renderer '${name}' failed: ${describeError(cause)}`, { place, cause });
    }
  });

export const renderersOf = ({ own, settings }: Pick<RenderEnvironment, 'own' | 'settings'>): Registry<Renderer> =>
  new Registry(
    'renderers',
    { tree: adapted(own?.<RendererDefinition>('renderers'), ownRenderer), ours: OURS },
    settings,
  );
