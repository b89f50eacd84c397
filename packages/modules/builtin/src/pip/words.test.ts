import { expect, test } from 'vitest';
import { inputFor } from './words.ts';

const URL = 'https://ann:sesame@example.test/simple';

test.each([
  { index_url: [URL] },
  { extra_index_url: ['https://open.test/', URL] },
  { find_links: [URL] },
  { proxy: [URL] },
  { pkgs: [`acme @ ${URL}/acme.whl`] },
  { pkgs: [`git+${URL}.git@v1#egg=acme`] },
  { editable: [`git+${URL}.git#egg=acme`] },
  { requirements: [URL] },
  { extra_args: ['-i', URL] },
  { extra_args: [new Map([['--extra-index-url', URL]])] },
  { extra_args: [`--proxy=${URL}`, '--isolated'], index_url: [URL] },
])('%j reaches pip, but not among its arguments', (request) => {
  const { words, ...hidden } = inputFor(request, {}, false);
  expect(words.join(' ')).not.toContain('sesame');
  expect(JSON.stringify(hidden)).toContain('sesame');
});

test('in a state with a sealed value, no address is an argument', () => {
  const request = { index_url: ['https://a.test/sesame/'], pkgs: ['acme', 'https://a.test/b.whl?token=sesame'] };
  expect(inputFor(request, {}, true).words).toEqual(['acme']);
});

test("the minion's proxy is used unless the state has False for it", () => {
  const settings = { proxy_host: 'gate', proxy_port: 3128, proxy_username: 'ann', proxy_password: 'a@b' };
  expect(inputFor({}, settings, false).variables).toEqual({ PIP_PROXY: 'http://ann:a%40b@gate:3128' });
  expect(inputFor({ proxy: [] }, settings, false).variables).toEqual({});
});
