import { KINDS, type KindName, namesOfFiles, namesOfPythonModule, OWN_CODE_EXTENSION } from '@saltern/registry';
import { bytesOf, type FileTree } from '@saltern/tree';

// The tree's code is run only if it shows no way to the machine but our functions, which are judged as they are called.
// That keeps honest code from asking the wrong machine. It is no sandbox.

const PURE_PYTHON = new RegExp(
  `^(${[
    '__future__|base64|binascii|bisect|collections|copy|dataclasses|decimal|difflib|enum|fnmatch|functools|hashlib|hmac',
    'ipaddress|itertools|json|logging|math|numbers|operator|re|shlex|string|struct|textwrap|typing|urllib\\.parse|yaml|zlib',
    'salt\\.(exceptions|ext\\.six|serializers|utils\\.(data|dictdiffer|dictupdate|json|odict|stringutils|versions|yaml))',
  ].join('|')})(\\.|$)`,
);
const PYTHON_REACHES_OUT = /(?<![\w.])(open|eval|exec|id)\s*\(|__import__|__builtins__/;
const SCRIPT_REACHES_OUT =
  /(?<![\w.])(process\.|globalThis|fetch\(|Date\b|performance\.|crypto\.|Math\.random|eval\(|import\s*\()/;

function pythonImports(source: string): string[] {
  const statements = source
    .replaceAll('\\\n', ' ')
    .matchAll(/(?:^|[;:]|<%!?)[ \t]*(?:from[ \t]+(\S+)[ \t]+)?import[ \t]+(\([^)]*\)|[^;#\n%]+)/gm);
  return [...statements].flatMap(([, from, names = '']) =>
    (names.replace(/[()]|\sas\s+\w+/g, '').match(/[^\s,]+/g) ?? []).map((name) => (from ? `${from}.${name}` : name)),
  );
}

/** `helpers` are the modules of `_utils/`, if it may use them. */
export function isPurePython(source: string, helpers?: readonly string[]): boolean {
  const isAllowed = (name: string): boolean => PURE_PYTHON.test(name) || !!helpers?.includes(name.split('.')[0] ?? '');
  return (
    !PYTHON_REACHES_OUT.test(source) &&
    (helpers !== undefined || !source.includes('__utils__')) &&
    pythonImports(source).every(isAllowed)
  );
}

function isPureScript(source: string, trustsNeighbours: boolean): boolean {
  const imported = [...source.matchAll(/\b(?:from|import|require\s*\()\s*['"`]([^'"`]*)/g)].map(
    ([, name = '']) => name,
  );
  const isAllowed = (name: string): boolean => name === 'saltern' || (trustsNeighbours && name.startsWith('.'));
  return !SCRIPT_REACHES_OUT.test(source) && imported.every(isAllowed);
}

export interface OwnFile {
  readonly kind: KindName;
  /** In the tree, such as `_modules/vault.py`. */
  readonly path: string;
  /** The modules that it may answer to. */
  readonly names: readonly string[];
  readonly sha256: string;
  readonly mayRun: boolean;
}

export interface OwnCode {
  readonly files: readonly OwnFile[];
  /** For `isPurePython`. */
  readonly helpers?: readonly string[];
}

/** The code that a sync of these environments would bring. A later one's file wins. */
export async function surveyOwnCode(tree: FileTree, saltenvs: readonly string[]): Promise<OwnCode> {
  const found = new Map<string, { kind: KindName; path: string; source: string; sha256: string }>();
  for (const kind of Object.keys(KINDS) as KindName[]) {
    for (const saltenv of saltenvs) {
      for (const path of (await tree.list(saltenv, `_${kind}`)).files) {
        const file =
          OWN_CODE_EXTENSION.test(path) && !/\.(d|test)\.\w+$/.test(path) && (await tree.find(saltenv, path));
        if (file) found.set(path, { kind, path, source: bytesOf(file).toString(), sha256: file.sha256() });
      }
    }
  }
  const all = [...found.values()];
  const utils = all.filter(({ kind, path }) => kind === 'utils' && path.endsWith('.py'));
  const utilNames = utils.map(({ path }) => path.split(/[/.]/)[1] as string);
  const helpers = utils.every(({ source }) => isPurePython(source, utilNames)) ? utilNames : undefined;
  const hasPureScripts = (wanted: KindName): boolean =>
    all.every(({ kind, path, source }) => kind !== wanted || path.endsWith('.py') || isPureScript(source, true));
  const files = all.map(({ kind, path, source, sha256 }): OwnFile => {
    const inner = path.slice(`_${kind}/`.length);
    return path.endsWith('.py')
      ? { kind, path, sha256, names: namesOfPythonModule(inner, source), mayRun: isPurePython(source, helpers) }
      : { kind, path, sha256, names: namesOfFiles([inner]), mayRun: isPureScript(source, hasPureScripts(kind)) };
  });
  return { files, helpers };
}
