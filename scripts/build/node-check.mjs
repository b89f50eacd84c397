// The code that stops a command or the library on too old a Node. It comes first, and any Node can run it.
import { readFileSync } from 'node:fs';

const { engines } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
const [oldest, major, minor] = /(\d+)\.(\d+)/.exec(engines.node);

/** `refusal` is the code that runs then. It finds the sentence in `complaint`. */
export const nodeCheck = (refusal) => `var nodeVersion = process.versions.node.split('.');
if ((nodeVersion[0] - ${major} || nodeVersion[1] - ${minor}) < 0) {
  var complaint = 'Saltern needs Node ${oldest} or later, but ' + process.execPath + ' is ' + process.version + '.';
  ${refusal}
}
`;
