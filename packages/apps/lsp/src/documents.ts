import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { readSource } from '@saltern/check';
import { localDisk } from '@saltern/tree';
import type { TextDocument } from 'vscode-languageserver-textdocument';

/** The check knows files by their real paths, and a new file has none yet. */
const realPathOf = (path: string): string =>
  localDisk.resolve(path)?.realPath ?? join(realPathOf(dirname(path)), basename(path));

/** Nothing for what is no file of this machine, such as an old revision. */
export function fileOf(uri: string): string | undefined {
  try {
    return realPathOf(fileURLToPath(uri));
  } catch {
    return undefined;
  }
}

/** The editor's open documents, by their files. */
export class Documents {
  readonly open = new Map<string, TextDocument>();

  /** As the editor spells it, if it has. */
  uriOf(file: string): string {
    return this.open.get(file)?.uri ?? pathToFileURL(file).href;
  }

  /** Empty for a file that cannot be read. */
  textOf(file: string): string {
    try {
      return this.open.get(file)?.getText() ?? readSource(file, localDisk.file(file).size);
    } catch {
      return '';
    }
  }
}
