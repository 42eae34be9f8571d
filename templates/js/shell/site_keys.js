// From a password to the keys of a site, as site_builder/shell/site_keys.py makes them, and where they are remembered.

import { bytesOf } from "../base/base64.js";

/** @typedef {{salt: string, rounds: number, check: string}} Lock */
/** @typedef {NonNullable<Awaited<ReturnType<typeof siteKeys>>>} Keys */

const NONCE_SIZE = 12;
const STORES = /** @type {const} */ (["sessionStorage", "localStorage"]);

/** @param {string} text */
function encoded(text) {
  return new TextEncoder().encode(text);
}

/** @param {BufferSource} key @param {string} text */
async function keyedHash(key, text) {
  const imported = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", imported, encoded(text)));
}

/** @param {Uint8Array} bytes */
function hexadecimal(bytes) {
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** In base64. @param {string} password @param {Lock} lock */
export async function masterKey(password, { salt, rounds }) {
  const typed = encoded(password.normalize("NFKC").trim() || " ");
  const key = await crypto.subtle.importKey("raw", typed, "PBKDF2", false, ["deriveBits"]);
  const recipe = { name: "PBKDF2", hash: "SHA-256", salt: encoded(salt), iterations: rounds };
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.deriveBits(recipe, key, 256))));
}

/** Null if it is another password's. @param {string} master @param {Lock} lock */
export async function siteKeys(master, lock) {
  const keyFor = (/** @type {string} */ purpose) => keyedHash(bytesOf(master), `evalpress ${purpose}`);
  if (!hexadecimal(await keyFor("check")).startsWith(lock.check)) return null;
  const names = await keyFor("names");
  const content = await crypto.subtle.importKey("raw", await keyFor("content"), "AES-GCM", false, ["decrypt"]);
  return {
    /** @param {string} file */
    nameOf: async (file) => hexadecimal(await keyedHash(names, file)).slice(0, 24),
    /** @param {string} file @param {Uint8Array<ArrayBuffer>} sealed */
    async open(file, sealed) {
      const recipe = { name: "AES-GCM", iv: sealed.subarray(0, NONCE_SIZE), additionalData: encoded(file) };
      return new Uint8Array(await crypto.subtle.decrypt(recipe, content, sealed.subarray(NONCE_SIZE)));
    },
  };
}

/** A browser may refuse storage. @template T @param {typeof STORES[number]} name @param {(store: Storage) => T} use */
function withStore(name, use) {
  try {
    return use(window[name]);
  } catch {
    return null;
  }
}

/** A mark that changes whenever Lock is pressed, in any tab. @param {Lock} lock */
export function lastLocking({ salt }) {
  return withStore("localStorage", (store) => store.getItem(`evalpress-locked-${salt}`)) ?? "";
}

/** @param {Lock} lock */
export function remembered(lock) {
  const { salt } = lock;
  // No tab can reach another's storage, so each drops its own key if that is from before the last Lock.
  withStore("sessionStorage", (store) => {
    if ((store.getItem(`evalpress-locked-${salt}`) ?? "") !== lastLocking(lock))
      store.removeItem(`evalpress-key-${salt}`);
  });
  return STORES.flatMap((name) => withStore(name, (store) => store.getItem(`evalpress-key-${salt}`)) ?? []);
}

/** @param {Lock} lock @param {string} master @param {boolean} onDevice */
export function remember(lock, master, onDevice) {
  const { salt } = lock;
  withStore("sessionStorage", (store) => store.setItem(`evalpress-locked-${salt}`, lastLocking(lock)));
  withStore(onDevice ? "localStorage" : "sessionStorage", (store) => store.setItem(`evalpress-key-${salt}`, master));
}

/** @param {Lock} lock */
export function forget({ salt }) {
  for (const name of STORES) withStore(name, (store) => store.removeItem(`evalpress-key-${salt}`));
  withStore("localStorage", (store) => store.setItem(`evalpress-locked-${salt}`, crypto.randomUUID()));
}
