"""The review page's server. It does all the arithmetic; the page only shows and draws."""
