import { dirname } from 'node:path';
import { type ReadOnlyHost, systemHas } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';

/** That of Salt 3006.0's own packages. Formulas choose between python-* and python3-* by it, and fail without it. */
const WITHOUT_PYTHON = [3, 10, 11, 'final', 0];

/** The Python that runs the tree's own modules, as far as its files tell: starting it would slow every call. */
export function pythonGrains(host: ReadOnlyHost, program: string): LooseRecord {
  const { files, commands } = host;
  const executable = commands.which(program);
  const real = executable && files.realPath(executable);
  const minor = /python3\.(\d+)$/.exec(real ?? '')?.[1];
  const [base, prefix] = [real, executable].map((path) => dirname(dirname(path ?? '/')));
  const folders = [
    `${base}/lib/python3.${minor}`,
    `${base}/lib64/python3.${minor}`,
    `${prefix}/local/lib/python3.${minor}/dist-packages`,
    `${prefix}/lib/python3/dist-packages`,
    `${prefix}/lib64/python3.${minor}/site-packages`,
    `${prefix}/lib/python3.${minor}/site-packages`,
  ];
  return {
    pythonversion: minor ? [3, Number(minor), 0, 'final', 0] : WITHOUT_PYTHON,
    pythonexecutable: executable ?? program,
    pythonpath: minor ? folders.filter((folder) => systemHas(files, folder)) : [],
    saltpath: dirname(host.process.program),
  };
}
