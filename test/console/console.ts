import { expect } from 'vitest';
import { PASSWORD, scratchApi } from '../support/api.ts';
import { sharedBrowser } from '../support/browser.ts';

const named = (role) => (within, name) => within.getByRole(role, { name, exact: typeof name === 'string' });
export const [button, link, cell, region, field] = ['button', 'link', 'option', 'region', 'textbox'].map(named);
export const shows = (within, text) => within.getByText(text).first().waitFor();
export const alerts = (page, text) => page.getByRole('alert').filter({ hasText: text }).first().waitFor();
export const isFocused = (control) => control.and(control.page().locator(':focus')).waitFor();
export const confirm = (page, verb) => button(page.getByRole('dialog'), verb).click();
export const firstColumn = (page) => page.locator('tbody td:first-child').allInnerTexts();
/** `expect` of a value that is read again until it fits. The limit only guards against a hang. */
export const soon = (read) => expect.poll(read, { timeout: 60_000 });
export const lists = (page, ids) => soon(() => firstColumn(page)).toEqual(ids);

export async function logIn(page, user, password = PASSWORD) {
  await page.getByLabel('User').fill(user);
  await page.keyboard.press('Tab');
  await page.keyboard.type(password);
  await page.keyboard.press('Enter');
}

/** Call once, at the top of a file: its tests share one browser. */
export function sharedConsole() {
  const newPage = sharedBrowser();

  /** A page with a login of its own, at an address such as `#/jobs`. `options` are those of Playwright's context. */
  async function visit(url, address, user = 'admin', options = {}) {
    const page = await newPage(options);
    await page.request.post(`${url}/login`, { form: { eauth: 'sharedsecret', username: user, password: PASSWORD } });
    await page.goto(`${url}/console/${address}`);
    await button(page, 'Log out').waitFor();
    return page;
  }

  /** All that `scratchApi` gives, for one test, and `open(address, user, options)`. */
  async function scratchConsole(settings) {
    const api = await scratchApi(settings);
    return { ...api, open: (...args) => visit(api.url, ...args) };
  }

  return { newPage, visit, scratchConsole };
}
