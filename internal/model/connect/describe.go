package connect

import (
	"cmp"
	"errors"

	"twa/internal/model/catalog"
)

// RequirePrice returns a SetupError if the model's calls cannot be counted
// against a cost limit. It starts nothing, and needs no key.
func RequirePrice(o Options) error {
	r, err := resolve(o)
	if _, noKey := errors.AsType[NoKeyError](err); err != nil && (!noKey || r.id == "") {
		return err
	}
	if describe(r, o).Price == nil {
		return setupErrorf("the cost limit cannot be enforced: %s has no known price. Run twa models --update, or add it to "+
			"pricing.yaml in the config folder", r.id)
	}
	return nil
}

func describe(r route, o Options) catalog.Info {
	// A deployment at Azure is usually named after its model.
	gateway := !r.official && !r.provider.free || r.provider.name == azure
	info := o.Catalog.Lookup(r.host().name, r.name, gateway)
	if r.surcharged && info.Price != nil {
		info.Price = info.Price.Times(catalog.Factors{Input: 1.1, Output: 1.1})
	}
	if r.provider.free {
		info.Price = &catalog.Price{}
	}
	if o.Price != nil {
		info.Price = o.Price.Over(info.Price)
	} else if price, ok := findUserPrice(r, o.Prices); ok {
		info.Price = price.Over(info.Price)
	}
	info.Window = cmp.Or(o.Window, info.Window)
	return info
}

// findUserPrice also tries the id's usual form, for a bare name or openai/responses/NAME.
func findUserPrice(r route, prices map[string]catalog.UserPrice) (catalog.UserPrice, bool) {
	if price, ok := catalog.FindUserPrice(prices, r.id); ok {
		return price, true
	}
	return catalog.FindUserPrice(prices, r.provider.name+"/"+r.name)
}

func cheapModel(r route, o Options, own *catalog.Price) string {
	name := r.host().cheapModel
	if name == "" || own == nil {
		return ""
	}
	// A gateway serves the provider's other models only if this is one of them.
	listed, cheap := o.Catalog.Lookup(r.host().name, r.name, false).Price, o.Catalog.Lookup(r.host().name, name, false).Price
	if listed == nil || cheap == nil || cheap.Output >= own.Output {
		return ""
	}
	if r.protocol == viaResponses && !r.official {
		name = "responses/" + name
	}
	return r.provider.name + "/" + name
}
