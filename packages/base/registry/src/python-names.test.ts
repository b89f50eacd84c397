import { expect, test } from 'vitest';
import { namesOfPythonModule } from './python-names.ts';

const virtual = (body) =>
  `def __virtual__():\r\n    """Says 'no'."""\r\n\r\n    ${body}\r\ndef other():\r\n    return pick()\r\n`;

test.each([
  ['shop.py', 'def price(): return "tea"', ['shop']],
  ['shop/__init__.py', '', ['shop']],
  ['shop/part.py', '', []],
  ['_helper.py', '', []],
  ['a.py', `__virtualname__ = 'pkg'  # ours\n${virtual('return __virtualname__')}`, ['a', 'pkg']],
  ['a.py', '__virtual_aliases__ = ("b", "c")', ['a', 'b', 'c']],
  ['a.py', '__virtual_aliases__ = (\n  "b",\n)', ['a', '*']],
  ['a.py', virtual('return "pkg"'), ['a', 'pkg']],
  ['a.py', virtual('return (False, "no")'), ['a']],
  ['a.py', virtual('return "pkg" if HAS_APT else False'), ['a', 'pkg', '*']],
  ['a.py', virtual('return NAME'), ['a', '*']],
])('%s with %j may be %j', (path, source, names) => {
  expect(namesOfPythonModule(path, source)).toEqual(names);
});
