// The browser's own facilities, as every page uses them.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

// `storage` is "localStorage" or "sessionStorage". A browser may forbid either, or find it full.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`opg ${key}`));
  } catch {
    return null;
  }
}

function remember(storage, key, value) {
  try {
    window[storage].setItem(`opg ${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
