import { checkItemCount } from '../limits.ts';
import { type Item, Markup } from '../values/item.ts';
import { capitalize } from '../values/text.ts';

const WORDS =
  'lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et magna aliqua';
const WORDS_IN_SENTENCE = 12;

const below = (limit: number): number => Math.floor(Math.random() * limit);

function paragraph(wordCount: number): string {
  const words = WORDS.split(' ');
  const sentences: string[] = [];
  for (let left = wordCount; left > 0; left -= WORDS_IN_SENTENCE) {
    const chosen = Array.from({ length: Math.min(left, WORDS_IN_SENTENCE) }, () => words[below(words.length)]);
    sentences.push(`${capitalize(chosen.join(' '))}.`);
  }
  return sentences.join(' ');
}

/** Filler text, for the `lipsum` global. */
export function loremIpsum(count: number, asHtml: boolean, fewestWords: number, mostWords: number): Item {
  checkItemCount(count * Math.max(1, fewestWords, mostWords));
  const paragraphs = Array.from({ length: count }, () => paragraph(fewestWords + below(mostWords - fewestWords)));
  return asHtml ? new Markup(paragraphs.map((text) => `<p>${text}</p>`).join('\n')) : paragraphs.join('\n\n');
}
