import type { TreeSettings } from '@saltern/config';
import { bytesOf, type FileTree, openPillarRoots } from '@saltern/tree';
import { didYouMean, UserError } from '@saltern/values';
import { TEST_FILE } from './format/keys.ts';

const LARGEST_TEXT_BYTES = 2 ** 20;
const WILDCARD = /[*?]|\[!?.[^\]]*\]/;

/** A test would vouch for its own slips. A link that leads out of the roots is served to no minion. */
async function textsIn(tree: FileTree): Promise<string[]> {
  const texts: string[] = [];
  for (const saltenv of await tree.environments()) {
    for (const path of (await tree.list(saltenv)).files) {
      if (TEST_FILE.test(path) || /(^|\/)\.git\//.test(path)) continue;
      const file = await tree.find(saltenv, path).catch((error) => {
        if (!(error instanceof UserError)) throw error;
      });
      const bytes = file && (file.size <= LARGEST_TEXT_BYTES || path.endsWith('.sls')) && bytesOf(file);
      if (bytes && !bytes.includes(0)) texts.push(bytes.toString());
    }
  }
  return texts;
}

/** `db-user` is not spelt by `db-users`. */
function wholly(glob: string): RegExp {
  const parts = glob.split(WILDCARD).map((part) => part.replace(/[^\w\s]/g, '\\$&'));
  const [start, end] = [parts[0] && '(?<![\\w-])', parts.at(-1) && '(?![\\w-])'];
  return new RegExp(`${start}${parts.filter(Boolean).join('.{0,200}?')}${end}`);
}

/** What the files of the states and the pillar have in their text, on whichever branch of a template. */
export class Spelling {
  private constructor(
    private readonly states: readonly string[],
    private readonly pillar: readonly string[],
  ) {}

  static async of(states: FileTree, settings: TreeSettings): Promise<Spelling> {
    return new Spelling(await textsIn(states), await textsIn(openPillarRoots(settings)));
  }

  hasName(glob: string): boolean {
    const pattern = wholly(glob);
    return this.#some((text) => pattern.test(text));
  }

  hasPart(part: string): boolean {
    return this.#some((text) => text.includes(part));
  }

  /** A word of the pillar may be a secret. */
  hintFor(name: string): string | undefined {
    return didYouMean(name, new Set(this.states.flatMap((text) => text.match(/[\w./-]+/g) ?? [])));
  }

  #some(fits: (text: string) => boolean): boolean {
    return this.states.some(fits) || this.pillar.some(fits);
  }
}
