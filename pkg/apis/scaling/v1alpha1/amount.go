package v1alpha1

import (
	"encoding/json"
	"strconv"
)

// Amount is a whole number or text, such as 8, 64Gi or 20%.
//
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Type=""
type Amount string

// UnmarshalJSON reads a string, or a number as it was written.
func (a *Amount) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*a = Amount(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

// MarshalJSON writes a whole number without quotes.
func (a Amount) MarshalJSON() ([]byte, error) {
	if n, err := strconv.ParseInt(string(a), 10, 64); err == nil {
		return json.Marshal(n)
	}
	return json.Marshal(string(a))
}
