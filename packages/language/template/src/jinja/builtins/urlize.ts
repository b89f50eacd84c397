interface LinkStyle {
  readonly attributes: string;
  readonly longestLabel: number;
  readonly schemes: readonly string[];
}

const LONGEST_URL = 2048;
const TAIL = '(?::\\d{1,5})?(?:[/?#]\\S*)?$';
const WITH_SCHEME = new RegExp(
  `^https?://(?:(?:[\\w%-]+\\.)*(?:[a-z]{2,63}|xn--[\\w%-]+)|\\d{1,3}(?:\\.\\d{1,3}){3}|\\[[\\da-f:]+\\])${TAIL}`,
  'i',
);
const BARE = new RegExp(
  `^(?:www\\.(?:[\\w%-]+\\.)*[a-z]{2,63}|(?:[\\w%-]{2,63}\\.)+(?:com|net|int|edu|gov|org|info|mil))${TAIL}`,
  'i',
);
const EMAIL = /^(?:mailto:)?([^\s:]+@\w[\w.-]*\.\w+)$/;

function link(word: string, { attributes, longestLabel, schemes }: LinkStyle): string {
  const label = word.length > longestLabel ? `${word.slice(0, longestLabel)}...` : word;
  if (WITH_SCHEME.test(word)) return `<a href="${word}"${attributes}>${label}</a>`;
  if (BARE.test(word)) return `<a href="https://${word}"${attributes}>${label}</a>`;
  const address = word.startsWith('www.') ? undefined : EMAIL.exec(word)?.[1];
  if (address) return `<a href="mailto:${address}">${address}</a>`;
  return schemes.some((scheme) => word !== scheme && word.startsWith(scheme))
    ? `<a href="${word}"${attributes}>${word}</a>`
    : word;
}

/** Turns the addresses in escaped text into links. Punctuation around one stays outside, but for a bracket it opened. */
export function linkUrls(html: string, style: LinkStyle): string {
  return html.replace(/\S+/g, (word) => {
    if (word.length > LONGEST_URL) return word;
    const [, before = '', core = '', after = ''] = /^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$/.exec(word) ?? [];
    const kept = core.split('(').length > core.split(')').length ? after.indexOf(')') + 1 : 0;
    return before + link(core + after.slice(0, kept), style) + after.slice(kept);
  });
}
